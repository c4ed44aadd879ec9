"""Shows the options that a function takes as `**options`, in `help()` and in notebooks."""

import dataclasses
import inspect
from collections.abc import Callable
from typing import Any

from tfw2v.option_names import for_the_reader
from tfw2v.options import Options


def listing_options[F: Callable[..., Any]](*groups: type[Options]) -> Callable[[F], F]:
    """Put each option of the groups into a function's signature and docstring."""
    fields = [field for group in groups for field in dataclasses.fields(group)]

    def decorate(function: F) -> F:
        signature, kind = inspect.signature(function), inspect.Parameter.KEYWORD_ONLY
        *own, _options = signature.parameters.values()
        more = [inspect.Parameter(field.name, kind, default=field.default) for field in fields]
        function.__signature__ = signature.replace(parameters=own + more)  # type: ignore[attr-defined]
        lines = (f"    {field.name}: {for_the_reader(field.metadata['help'])}" for field in fields)
        function.__doc__ = "\n".join([inspect.getdoc(function) or "", "", "Options:", *lines])
        return function

    return decorate
