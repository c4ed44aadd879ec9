"""uvicorn, set up so that no client can hold its sockets, fill its log or keep it from ending."""

import asyncio
import errno
import logging
import socket
import time
from collections.abc import Callable

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.h11_impl import H11Protocol

STALL_SECONDS = 20.0
"""How long a client may take over its headers, or pause in its body."""

_SECONDS_BETWEEN_REPORTS = 60
_GRACE_SECONDS, _SECONDS_TO_ANSWER = 10, 7


class Server(uvicorn.Server):
    """Ends within its grace period, by calling `break_off` for requests that take too long."""

    def __init__(self, app: ASGIApp, break_off: Callable[[], None]) -> None:
        logging.getLogger("asyncio").addFilter(_OutOfSockets())
        super().__init__(
            uvicorn.Config(
                app, loop="asyncio", http=_ImpatientProtocol, ws="none", log_level="warning",
                lifespan="off", timeout_graceful_shutdown=_GRACE_SECONDS - 1,
            )
        )  # fmt: skip
        self._break_off = break_off

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Stop listening, and wait for the requests in hand."""
        asyncio.get_running_loop().call_later(_SECONDS_TO_ANSWER, self._break_off)
        await super().shutdown(sockets)
        self._break_off()  # work whose client has left


class _ImpatientProtocol(H11Protocol):
    """Closes a connection whose next request does not begin. uvicorn would wait for ever."""

    _timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        """Start the wait."""
        super().connection_made(transport)
        self._wait()

    def on_response_complete(self) -> None:
        """Start it again."""
        super().on_response_complete()
        self._wait()

    def connection_lost(self, exc: Exception | None) -> None:
        """End it."""
        super().connection_lost(exc)
        if self._timer:
            self._timer.cancel()

    def _wait(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = self.loop.call_later(STALL_SECONDS, self._close_if_idle)

    def _close_if_idle(self) -> None:
        if self.cycle is None or self.cycle.response_complete:
            self.transport.abort()


class _OutOfSockets(logging.Filter):
    """Turns asyncio's traceback for each failed `accept` into a line a minute."""

    _next_report = 0.0

    def filter(self, record: logging.LogRecord) -> bool:
        """Let other records pass."""
        error = record.exc_info[1] if record.exc_info else None
        if getattr(error, "errno", None) not in (errno.EMFILE, errno.ENFILE):
            return True
        if time.monotonic() >= self._next_report:
            self._next_report = time.monotonic() + _SECONDS_BETWEEN_REPORTS
            logging.getLogger(__name__).warning("Out of sockets, so new clients must wait")
        return False
