"""A picture of words and their neighbours."""

import logging
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from tfw2v.corpus.vocabulary import Word
from tfw2v.errors import InputError
from tfw2v.export.plot_layout import flatten, place_labels
from tfw2v.files import PathLike, require_local, writing
from tfw2v.text.display import visible
from tfw2v.vectors.search import unit
from tfw2v.vectors.word_vectors import WordVectors, as_list

MOST_POINTS = 300
_LONGEST_LABEL = 40
_COLORS = "#1f5fa8", "#c2500a", "#1d7a3a", "#b5222c", "#7445a8", "#7a5040", "#b03a8c", "#0f7a85"
_LIKELY_FONTS = "Noto Sans CJK", "PingFang", "Hiragino Sans", "Source Han Sans", "WenQuanYi"


def _fonts(labels: list[str]) -> tuple[list[str], set[str]]:
    """Return installed font families that cover the labels, and the characters that none has."""
    from matplotlib import font_manager

    families: list[str] = []
    missing = set("".join(labels))
    manager = font_manager.fontManager

    def candidates() -> Iterable[str]:
        yield manager.findfont("DejaVu Sans")
        # Not matplotlib's cached list, which misses fonts installed since it was made.
        yield from sorted(font_manager.findSystemFonts(), key=_preference)

    for path in candidates():
        try:
            font = font_manager.get_font(path)
            covered = {character for character in missing if font.get_char_index(ord(character))}
            if font.scalable and (covered or not families):
                manager.addfont(path)
                families.append(font.family_name)
                missing -= covered
        except (RuntimeError, OSError, NotImplementedError):
            continue
        if not missing:
            break
    return families, missing


def _preference(path: str) -> tuple[bool, bool, str]:
    name = Path(path).name.replace(" ", "").lower()
    likely = any(font.replace(" ", "").lower() in name for font in _LIKELY_FONTS)
    return not likely, "bold" in name, name


def _label(word: str) -> str:
    shown = visible(word)
    return shown if len(shown) <= _LONGEST_LABEL else shown[: _LONGEST_LABEL - 1] + "…"


def _members(vectors: WordVectors, words: list[Word], topn: int) -> tuple[dict[str, int], int]:
    """Return each word to draw with the number of its group, and how many were asked for."""
    asked = list(dict.fromkeys(str(vectors.vocabulary.spelling_of(word)) for word in words))
    if not asked or len(asked) * (min(topn, len(vectors) - 1) + 1) > MOST_POINTS:
        raise InputError(f"a plot takes 1 to {MOST_POINTS} points, neighbors included")
    groups = {word: number for number, word in enumerate(asked)}
    found = enumerate(vectors.neighbors(asked, topn))
    ranked = sorted((-score, number, word) for number, near in found for word, score in near)
    for _, number, word in ranked:
        groups.setdefault(word, number)
    return groups, len(asked)


def plot(vectors: WordVectors, words: Word | Iterable[Word], path: PathLike, topn: int = 8) -> None:
    """Draw words and their `topn` neighbours in two dimensions, to a `.png` or `.svg` file."""
    require_local(path)
    kind = Path(path).suffix.lower()[1:]
    if kind not in ("png", "svg"):
        raise InputError(f"{path} must end in .png or .svg")
    try:
        import matplotlib
    except ImportError:
        raise InputError("plots need matplotlib: pip install matplotlib") from None

    groups, asked = _members(vectors, as_list(words), topn)
    labels = list(map(_label, groups))
    families, missing = _fonts(labels)
    if missing and kind == "png":
        raise InputError(
            f"no installed font has {''.join(sorted(missing))[:10]}; install one, such as "
            "Debian's fonts-noto-cjk, or write an .svg, which uses the viewer's fonts"
        )
    # Labels are text: no mathematics, no TeX, and in SVG no outlines.
    style: Any = {"font.family": [*families, "sans-serif"], "text.parse_math": False}
    style |= {"text.usetex": False, "svg.fonttype": "none"}
    logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)
    with matplotlib.rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = _draw(flatten(unit(vectors[list(groups)])), labels, list(groups.values()), asked)
        with writing(path) as file:
            figure.savefig(file, format=kind)


def _draw(points: np.ndarray, labels: list[str], groups: list[int], asked: int) -> Any:
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    scale = max(len(labels) / 50, 1) ** 0.5
    figure = Figure((10 * scale, 7.5 * scale), dpi=120)
    renderer = FigureCanvasAgg(figure).get_renderer()
    size = np.array(figure.bbox.size)
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, size[0]), ylim=(0, size[1]))  # in pixels
    axes.set_axis_off()
    spread = np.ptp(points, axis=0)
    spots = (
        size / 2
        + (points - points.min(axis=0) - spread / 2) * (0.82 * size / (spread + 1e-9)).min()
    )
    colors = [_COLORS[group % len(_COLORS)] for group in groups]
    axes.scatter(
        spots[:, 0], spots[:, 1], c=colors, s=[70 if n < asked else 18 for n in range(len(labels))]
    )
    texts = [
        axes.text(0, 0, label, color=color, size=15 if n < asked else 11, ha="center", va="center")
        for n, (label, color) in enumerate(zip(labels, colors, strict=True))
    ]
    boxes = np.array([text.get_window_extent(renderer).size for text in texts])
    for text, spot, box, place in zip(
        texts, spots, boxes, place_labels(spots, boxes, size), strict=True
    ):
        text.set_position(place)
        edge = np.clip(spot, place - box / 2, place + box / 2)
        if np.linalg.norm(edge - spot) > 16:
            axes.plot(*np.stack([spot, edge]).T, color=text.get_color(), linewidth=0.5, alpha=0.6)
    return figure
