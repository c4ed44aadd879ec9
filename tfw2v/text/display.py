"""Showing a user's word as text, whatever it holds."""


def visible(word: str) -> str:
    r"""Spell out control and invisible characters, as in "a\tb", and an all-blank word."""
    if word.isprintable() and word.strip():
        return word
    shown = "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in word)
    return shown if shown.strip() else repr(shown)
