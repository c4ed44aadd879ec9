"""A picture of words and their neighbours."""

import logging
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from tfw2v.corpus.vocabulary import Word
from tfw2v.errors import InputError
from tfw2v.export.plot_layout import flatten
from tfw2v.files import PathLike, require_local, writing
from tfw2v.text.display import visible
from tfw2v.vectors.comparison import align
from tfw2v.vectors.search import unit
from tfw2v.vectors.word_vectors import WordVectors, as_list

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_POINTS = 300
_LONGEST_LABEL = 48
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


class _Points(NamedTuple):
    rows: np.ndarray
    labels: list[str]
    groups: list[int]  # each has a colour
    is_asked: np.ndarray


def _points(vectors: WordVectors, words: list[Word], topn: int) -> _Points:
    groups, asked = _members(vectors, words, topn)
    labels = [_label(vectors.vocabulary.label(word)) for word in groups]
    is_asked = np.arange(len(groups)) < asked
    return _Points(unit(vectors[list(groups)]), labels, list(groups.values()), is_asked)


def _points_of_both(a: WordVectors, b: WordVectors, words: list[Word], topn: int) -> _Points:
    """Give each model a colour, and mark the words that were asked for with A or B."""
    both = _points(a, words, topn), _points(align(b, a), words, topn)
    labels = [
        f"{label} ({mark})" if is_asked else label
        for mark, points in zip("AB", both, strict=True)
        for label, is_asked in zip(points.labels, points.is_asked, strict=True)
    ]
    groups = [side for side, points in enumerate(both) for _ in points.labels]
    rows, is_asked = np.vstack([p.rows for p in both]), np.hstack([p.is_asked for p in both])
    return _Points(rows, labels, groups, is_asked)


def plot(
    vectors: WordVectors,
    words: Word | Iterable[Word],
    path: PathLike | None = None,
    topn: int = 8,
    *,
    title: str = "",
    beside: WordVectors | None = None,
) -> "Figure":
    """Draw words and their neighbours in two dimensions, and return matplotlib's Figure.

    Args:
        vectors: The model.
        words: What to draw.
        path: A `.png`, `.svg` or `.pdf` file to write.
        topn: Neighbours of each word.
        title: Shown above the words.
        beside: Another model. Each word is then drawn as A, in `vectors`, and as B, in this.
    """
    kind = None if path is None else Path(path).suffix.lower()[1:]
    if path is not None:
        require_local(path)
        if kind not in ("png", "svg", "pdf"):
            raise InputError(f"{path} must end in .png, .svg or .pdf")
    try:
        import matplotlib
        import textalloc  # noqa: F401
    except ImportError:
        raise InputError("plots need two more packages: pip install matplotlib textalloc") from None

    if beside is None:
        points = _points(vectors, as_list(words), topn)
    else:
        points = _points_of_both(vectors, beside, as_list(words), topn)
    families, missing = _fonts([*points.labels, visible(title)])
    if missing and kind != "svg":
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
        figure = _draw(points, visible(title))
        if path is not None:
            with writing(path) as file:
                figure.savefig(file, format=kind)
    return figure


def _draw(points: _Points, title: str = "") -> "Figure":
    import textalloc
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    from tfw2v.export.notebook_figure import NotebookFigure

    rows, labels, groups, is_asked = points
    scale = max(len(labels) / 50, 1) ** 0.5
    figure = FigureCanvasAgg(NotebookFigure((10 * scale, 7.5 * scale), dpi=120)).figure
    axes = figure.add_axes(
        (0, 0, 1, 0.93 if title else 1),
        aspect="equal",
        adjustable="datalim",
        xmargin=0.1,
        ymargin=0.1,
    )
    axes.set_axis_off()
    axes.set_title(title, fontsize=17)
    colors = [_COLORS[group % len(_COLORS)] for group in groups]
    x, y = flatten(rows).T
    axes.scatter(x, y, c=colors, s=np.where(is_asked, 70, 18))
    figure.canvas.draw()  # settles the limits, by which labels are measured
    textalloc.allocate(
        axes, x, y, labels, x_scatter=x, y_scatter=y, textsize=np.where(is_asked, 15, 11).tolist(),
        textcolor=colors, linecolor=colors, linewidth=0.5, margin=0.003, min_distance=0.008,
        max_distance=0.4, nbr_candidates=600,
    )  # fmt: skip
    return figure
