"""HTML's and XML's entities and tags."""

import html
import html.entities

from tfw2v.text.tokens.stages import OnLinesWith, Rewrite

ENTITY = r"&(?:amp;)*(#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,31})(;?)"
"""Its name and its semicolon. In real reviews it may be escaped twice, or cut off before the end.

Without the semicolon it is not read straight after a letter, so that "salt&not" keeps its words.
"""


def character_of(name: str) -> str | None:
    """Return what a name such as "eacute" or "#233" stands for, if anything."""
    known = name.startswith("#") or f"{name};" in html.entities.html5
    return html.unescape(f"&{name};") if known else None


def _any_of(names: str) -> str:
    return "|".join([*names.split(), *names.upper().split()])


# Stand-ins for words, which only look like tags.
_PLACEHOLDERS = _any_of("unk oov pad bos eos sos mask num number url user hashtag person")
_HTML = _any_of(
    "a abbr article aside b big blockquote body br button caption center cite code dd del div dl "
    "dt em figcaption figure font footer form h[1-6] head header hr html i img ins kbd label li "
    "main mark nav nowiki ol option p pre q ref s section small span strike strong sub sup table "
    "tbody td tfoot th thead title tr tt u ul wbr"
)
_NAME = "[A-Za-z][-A-Za-z0-9_:]*"
# "a<b and c>d" is no tag: the first attribute must have a value, or a later one a quoted value.
_FIRST_VALUE = rf'(?:[ \t]+{_NAME}[ \t]*=|(?:[ \t]+{_NAME}){{2,5}}="[^"<\n]*")'
_ATTRIBUTES = rf'{_FIRST_VALUE}(?:"[^"<\n]*"|[^"<>\n])*'
_CODE = _any_of("script style")

_TAGS = (
    Rewrite(f"<({_PLACEHOLDERS})>", r" \1 "),
    Rewrite(rf"<(?:{_CODE})\b[^<>\n]*>[^<\n]*</(?:{_CODE})>"),
    Rewrite(r"<!--[^<\n]*-->|<!\[CDATA\[|<[!?][A-Za-z][^<>\n]*>"),
    # An unknown name, as in <summary>, is a tag only where it opens something: before a closing
    # tag, straight before text or another tag, or alone on its line.
    Rewrite(rf"<{_NAME}>([^<\n]*</)", r" \1"),
    Rewrite(rf"(?:<{_NAME}>)+([A-Za-z0-9<]|[^\x00-\x7f])", r" \1"),
    Rewrite(rf"(?m)^[ \t]*<{_NAME}>[ \t]*$"),
    Rewrite(rf"<(?:/{_NAME}[ \t]*|{_NAME}[ \t]*/|{_NAME}{_ATTRIBUTES}|{_HTML})>"),
)
TAGS = OnLinesWith("<", _TAGS)
