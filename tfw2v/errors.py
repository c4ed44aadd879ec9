"""The errors that a user can cause. The command line prints them as one line."""


class Tfw2vError(Exception):
    """Base class of the errors below."""


class InputError(Tfw2vError, ValueError):
    """A bad option, argument or file."""


class DivergenceError(Tfw2vError, ArithmeticError):
    """Training ran away, and the weights are of no use."""


class UnknownWordError(Tfw2vError, KeyError):
    """A word is not in the vocabulary."""

    def __str__(self) -> str:
        return str(self.args[0])  # KeyError would add quotes
