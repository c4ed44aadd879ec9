"""English prose that is already installed: the docstrings of Python and of our dependencies."""

import importlib.util
import re
import sysconfig
from collections.abc import Iterator
from pathlib import Path

_PACKAGES = "numpy", "keras", "tensorflow", "tensorboard", "numba", "rich", "pygments"
_SKIPPED_FOLDERS = {"site-packages", "dist-packages", "test", "tests", "include"}
_TRIPLE_QUOTED = re.compile(r'"""(.*?)"""', re.DOTALL)
_PLAIN_WORD = re.compile(r"(?<!\S)[A-Za-z][a-z]*[.,:;]?(?!\S)")


def _source_files() -> Iterator[Path]:
    specs = filter(None, map(importlib.util.find_spec, _PACKAGES))
    roots = [Path(spec.origin).parent for spec in specs if spec.origin]
    for root in Path(sysconfig.get_path("stdlib")), *roots:
        folders = [root]
        for folder in folders:
            for path in sorted(folder.iterdir()):
                if path.suffix == ".py":
                    yield path
                elif path.name not in _SKIPPED_FOLDERS and path.is_dir():
                    folders.append(path)


def installed_prose() -> Iterator[str]:
    """Yield each distinct docstring paragraph that is mostly words, and not code, as a line."""
    seen = set()
    for path in _source_files():
        for docstring in _TRIPLE_QUOTED.findall(path.read_text("utf-8", "replace")):
            for paragraph in docstring.split("\n\n"):
                words = paragraph.split()
                line = " ".join(words)
                if len(words) >= 5 and line not in seen:
                    seen.add(line)
                    if len(_PLAIN_WORD.findall(line)) >= 0.7 * len(words):
                        yield line
