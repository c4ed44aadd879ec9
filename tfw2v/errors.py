"""The errors that a user can cause. The command line prints them as one line."""

import importlib.util
import numbers
from types import UnionType

from tfw2v.option_names import for_the_reader


class Tfw2vError(Exception):
    """Base class of the errors below."""

    def __str__(self) -> str:
        return for_the_reader(super().__str__())


class InputError(Tfw2vError, ValueError):
    """A bad option, argument or file."""


class NewerVersionError(InputError):
    """Something was saved by a later release."""


class DivergenceError(Tfw2vError, ArithmeticError):
    """Training ran away, and the weights are of no use."""


class WorkerError(Tfw2vError, ConnectionError):
    """Another worker of a cluster has stopped."""


class UnknownWordError(Tfw2vError, KeyError):
    """A word is not in the vocabulary."""

    def __str__(self) -> str:
        return str(self.args[0])  # KeyError would add quotes


def require_type(value: object, kind: type | UnionType, wanted: str) -> None:
    """Refuse an argument of the wrong kind, saying what to pass."""
    if not isinstance(value, kind):
        raise InputError(f"expected {wanted}; got a {type(value).__name__}")


def require_package(name: str, purpose: str) -> None:
    """Say what the install without TensorFlow lacks."""
    if not importlib.util.find_spec(name):
        raise InputError(f"{purpose} need one more package: pip install {name}")


def require_count(name: str, value: object, lowest: int = 1) -> int:
    """Return an argument that must be a whole number."""
    if not isinstance(value, numbers.Integral) or int(value) < lowest:
        raise InputError(f"{name} must be a whole number of at least {lowest}; got {value!r}")
    return int(value)
