"""Draw the README's chart from the first table of docs/performance.md.

python scripts/benchmark.py chart [OUTPUT.svg [PAGE.md]]
"""

import re
import sys
from pathlib import Path

import matplotlib as mpl
from matplotlib.figure import Figure

DOCS = Path(__file__).parents[2] / "docs"
OURS, PEERS = "#1f6feb", "#9aa4af"

page = Path(sys.argv[2]) if sys.argv[2:] else DOCS / "performance.md"
table = re.search(r"(^\|.*\n)+", page.read_text("utf-8"), re.MULTILINE)[0]
header, _, *cells = ([cell.strip() for cell in line.split("|")] for line in table.splitlines())
rows = [dict(zip(header, row, strict=True)) for row in cells]
rows = sorted((row for row in rows if row["M words/s"]), key=lambda row: float(row["M words/s"]))
names = [row[header[1]] for row in rows]

figure = Figure(figsize=(8.5, 2.3), layout="constrained")
axes = figure.subplots()
bars = axes.barh(
    names,
    [float(row["M words/s"]) for row in rows],
    color=[OURS if name.startswith("tfw2v") else PEERS for name in names],
)
labels = [f"{row['× gensim']}×, analogies {float(row['analogy']):.1%}" for row in rows]
axes.bar_label(bars, labels, padding=5)
axes.set_xlabel("million words/s: skip-gram on two cores, the same settings for all")
axes.margins(x=0.7)
axes.spines[["top", "right"]].set_visible(False)
with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "fixed"}):
    figure.savefig(sys.argv[1] if sys.argv[1:] else DOCS / "speed.svg", metadata={"Date": None})
