"""Messages are written with the command line's flags. In Python they name keywords instead."""

import contextlib
import re
from collections.abc import Iterator

_in_a_command = False

_CHOICES = "yes|no|dmy|mdy|words|whitespace|ordered|unordered|graph"
# Quoted text is the user's, or another program's command.
_QUOTED = r"""(?<!\w)(?:'[^']*'|"[^"]*"|`[^`]*`)"""
_VALUE = rf"(?P<choice>{_CHOICES})\b|(?P<value>)(?=[A-Z]{{4}}\b|')"  # such as yes, ITEM or ','
_FLAG = rf"(?<![^\s(])--(?P<name>[a-z][a-z-]*)(?: (?:{_VALUE}))?"
_SWITCHES = "all-gpus", "binary", "freeze", "literal-quotes", "no-text-ops", "resume", "subwords"
_OTHERWISE = {"from": "start_from", "no-binary": "binary=False"}


@contextlib.contextmanager
def naming_flags() -> Iterator[None]:
    """Leave messages as they are written."""
    global _in_a_command
    before, _in_a_command = _in_a_command, True
    try:
        yield
    finally:
        _in_a_command = before


def flag(name: str) -> str:
    """Return an option's flag. Anything that is not a keyword stays as it is."""
    return "--" + name.replace("_", "-") if name.isidentifier() else name


def _as_keyword(found: re.Match[str]) -> str:
    if not (name := found["name"]):
        return found[0]
    keyword = _OTHERWISE.get(name, name.replace("-", "_"))
    if found["choice"]:
        return f'{keyword}="{found["choice"]}"'
    if found["value"] is not None:
        return f"{keyword}="
    if name in _SWITCHES:
        is_subject = found.string.startswith((" must ", " is "), found.end())
        return keyword if is_subject else f"{keyword}=True"
    # A bare "with column" would read as an ordinary word.
    is_asked_for = found.string.endswith(("with ", "give ", "needs "), 0, found.start())
    return f"{keyword}=" if is_asked_for and keyword.isidentifier() else keyword


def for_the_reader(message: str) -> str:
    """Return a message with its options named as its reader would write them."""
    return message if _in_a_command else re.sub(f"{_QUOTED}|{_FLAG}", _as_keyword, message)
