"""Files for TensorBoard's embedding projector."""

from pathlib import Path

import numpy as np

from tfw2v.errors import InputError, require_type
from tfw2v.files import PathLike, require_writable, writing
from tfw2v.text.display import visible
from tfw2v.vectors.formats.writers import text_rows
from tfw2v.vectors.word_vectors import WordVectors

MOST_ROWS = 100_000  # the projector fetches no more

_CONFIG_NAME = "projector_config.pbtxt"
# Relative paths let the folder move, and TensorBoard refuses paths outside it.
_CONFIG = b"""embeddings {
  tensor_name: "word2vec"
  tensor_path: "word2vec-vectors.tsv"
  metadata_path: "word2vec-words.tsv"
}
"""


def check_projector_folder(folder: PathLike) -> None:
    """Refuse a folder that cannot be written, or whose projector files are someone else's."""
    require_writable(folder)
    config = Path(folder, _CONFIG_NAME)
    if config.exists() and config.read_bytes() != _CONFIG:
        raise InputError(f"{config} describes other embeddings; pick another folder")
    for name in "word2vec-words.tsv", "word2vec-vectors.tsv":
        if Path(folder, name).is_dir():
            raise InputError(f"cannot write {Path(folder, name)}: it is a folder")


def export_projector(vectors: WordVectors, folder: PathLike) -> Path:
    """Write the most frequent words for `tensorboard --logdir FOLDER`, and return the folder."""
    require_type(vectors, WordVectors, "model.vectors")
    folder, vocabulary = Path(folder), vectors.vocabulary
    check_projector_folder(folder)
    words = vocabulary.words[:MOST_ROWS]
    counted = vocabulary.has_counts
    numbers = vocabulary.counts[:MOST_ROWS] if counted else np.arange(1, len(words) + 1)
    with (
        writing(folder / "word2vec-words.tsv") as labels,
        writing(folder / "word2vec-vectors.tsv") as table,
    ):
        # With a second column the header is read as one, and no row can be blank.
        labels.write(b"word\tcount\n" if counted else b"word\trank\n")
        rows = zip(map(visible, map(vocabulary.label, words)), numbers.tolist(), strict=True)
        labels.write("".join(f"{word}\t{number}\n" for word, number in rows).encode())
        table.writelines(row + b"\n" for row in text_rows(vectors.vectors[:MOST_ROWS], b"\t"))
    with writing(folder / _CONFIG_NAME) as file:
        file.write(_CONFIG)
    return folder
