"""Write what is made from declarations elsewhere: tfw2v/keywords.py, and docs/gensim.md's table.

Run this after changing tfw2v/options.py or tfw2v/gensim_names.py. A test checks that you did.
"""

import dataclasses
import re
import textwrap
from pathlib import Path

from tfw2v import gensim_names, options
from tfw2v.option_names import for_the_reader

ROOT = Path(__file__).parents[1]
KEYWORDS_HEAD = '''"""The options, for editors. scripts/generate.py writes this file."""

from typing import Any, Literal, TypedDict
'''


def _typed_dict(name: str, bases: str, meaning: str, *groups: type[options.Options]) -> str:
    lines = ["", "", f"class {name}({bases}, total=False):", f'    """{meaning}"""', ""]
    for field in (field for group in groups for field in dataclasses.fields(group)):
        kind = field.type.__name__ if isinstance(field.type, type) else str(field.type)
        kind = "Any" if field.metadata["also"] else kind.replace("typing.", "").replace("'", '"')
        text = for_the_reader(field.metadata["help"]).replace("\\", "\\\\")
        lines += [
            f"    {field.name}: {kind}",
            *textwrap.wrap(f'    """{text}"""', 100, subsequent_indent="    "),
        ]
    return "\n".join(lines) + "\n"


def keywords() -> str:
    """Return the source of tfw2v/keywords.py."""
    for_models = options.ModelOptions, options.MachineOptions
    return (
        KEYWORDS_HEAD
        + _typed_dict("CorpusKeywords", "TypedDict", "Those of `Corpus`.", *options.CORPUS_GROUPS)
        + _typed_dict("ModelKeywords", "TypedDict", "Those of `Word2Vec`.", *for_models)
        + _typed_dict(
            "TrainKeywords",
            "CorpusKeywords, ModelKeywords",
            "Those of `train`.",
            options.RunOptions,
        )
    )


def gensim_page() -> str:
    """Return docs/gensim.md with its table made anew."""
    rows = [(f"`{line.gensim}`", f"`{line.ours}`") for line in gensim_names.LINES]
    rows += [(f"`{theirs}=`", f"`{ours}=`") for theirs, ours in gensim_names.OPTIONS.items()]
    table = "".join(f"| {left} | {right} |\n" for left, right in rows)
    page = (ROOT / "docs/gensim.md").read_text("utf-8")
    return re.sub(r"(?<=\|---\|---\|\n)(\|.*\n)*", lambda _: table, page, count=1)


MADE = {ROOT / "tfw2v/keywords.py": keywords, ROOT / "docs/gensim.md": gensim_page}

if __name__ == "__main__":
    for path, make in MADE.items():
        path.write_text(make(), "utf-8")
