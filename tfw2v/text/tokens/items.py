"""Cutting a line into items at a separator, with quotes as in CSV."""

import re

from tfw2v.text.tokens.cleaning import regex

QUOTED = '"((?:[^"]|"")*)"'


def item_pattern(separator: str) -> str:
    """Return the pattern of an item and the separator after it, which is one character."""
    end = rf"\x{ord(separator):02x}" if separator.isascii() else separator
    padding = "" if separator == " " else " *"
    return f"{padding}{QUOTED}{padding}{end}|[^{end}]*{end}"


def split_items(line: str, separator: str, quoted: bool) -> list[str]:
    """Return a line's items, without the spaces round them. Some may be empty."""
    if not (quoted and '"' in line):
        return [item.strip() for item in line.split(separator)]
    cells = regex(item_pattern(separator)).finditer(line + separator)
    return [_unquoted(cell[0][:-1].strip()) for cell in cells]


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"').strip() if re.fullmatch(QUOTED, cell) else cell
