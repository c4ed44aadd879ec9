"""Holding back Ctrl-C and SIGTERM while work would be lost."""

import contextlib
import signal
import threading
from collections.abc import Iterator
from typing import NoReturn


def stop_by(number: int) -> NoReturn:
    """End the program as that signal would, but with time to clean up."""
    raise KeyboardInterrupt if number == signal.SIGINT else SystemExit(128 + number)


class HeldSignals:
    """Notes the first Ctrl-C or SIGTERM in `number`. A second Ctrl-C does not wait."""

    number: int | None = None

    @contextlib.contextmanager
    def holding(self) -> Iterator[None]:
        """Hold them for the block. One that the block did not act on takes effect at its end."""
        main = threading.current_thread() is threading.main_thread()
        numbers = (signal.SIGINT, signal.SIGTERM) if main else ()
        before = {number: signal.getsignal(number) or signal.SIG_DFL for number in numbers}

        def note(number: int, _: object) -> None:
            self.number = number
            signal.signal(signal.SIGINT, before[signal.SIGINT])

        for number in numbers:
            signal.signal(number, note)
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)
        if self.number and before[signal.Signals(self.number)] is signal.SIG_DFL:
            stop_by(self.number)
        if self.number:
            signal.raise_signal(self.number)
