"""Writing a SavedModel where TF Serving will pick it up, and never before it is verified."""

import fcntl
import logging
import secrets
import shutil
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from tfw2v.errors import InputError, Tfw2vError, require_type
from tfw2v.export.graph.signatures import Signatures, why_no_text
from tfw2v.export.runtime import LoadedVersion, version_folders
from tfw2v.export.warmup import write_warmup
from tfw2v.files import PathLike, locked, require_local, require_writable, sync
from tfw2v.option_names import for_the_reader
from tfw2v.options import ExportOptions, parse
from tfw2v.runtime import prepare_tensorflow
from tfw2v.vectors.word_vectors import WordVectors

_DRAFT = ".tfw2v-draft-"  # a server ignores names that are not numbers


def export_savedmodel(vectors: WordVectors, base: PathLike, **options: Any) -> Path:
    """Write the next numbered version under `base`, and return its path.

    Args:
        vectors: What to serve.
        base: The folder that TF Serving's `--model_base_path` names.
        **options: `top_k`, `weighted` and `no_text_ops`.
    """
    require_type(vectors, WordVectors, "model.vectors")
    require_local(base)
    prepare_tensorflow()
    (settings,), base = parse(options, ExportOptions), Path(base)
    tables = vectors.vectors, *([vectors.subwords.table] if vectors.subwords else [])
    if not np.isfinite([(table.min(), table.max()) for table in tables]).all():
        raise InputError("the vectors hold NaN or infinity, so they were not exported")
    require_base(base)
    require_writable(base)
    if reason := why_no_text(vectors.vocabulary.tokenizer, settings):
        logging.getLogger(__name__).warning(
            "This model gets no embed_text, as %s", for_the_reader(reason)
        )
    base.mkdir(parents=True, exist_ok=True)
    draft = base / (_DRAFT + secrets.token_hex(4))
    with locked(base, fcntl.LOCK_EX):
        for left_by_a_kill in base.glob(_DRAFT + "*"):
            shutil.rmtree(left_by_a_kill)
        try:
            _write(vectors, settings, draft)
            _verify(vectors, draft)
            for path in *draft.rglob("*"), draft:
                sync(path)
            version = draft.rename(base / str(max(version_folders(base), default=0) + 1))
        except tf.errors.OpError as error:
            raise InputError(f"cannot write {base}: {error.message.splitlines()[0]}") from error
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    sync(base)
    return version


def require_base(base: Path) -> None:
    """Refuse a version's folder in place of the one that holds the versions."""
    if (base / "saved_model.pb").exists():
        raise InputError(f"{base} is one version; name the folder that holds the numbered versions")


def _sample(vectors: WordVectors) -> tuple[np.ndarray, np.ndarray]:
    """Return a few words from all over the vocabulary, and their vectors."""
    rows = np.linspace(0, len(vectors) - 1, 8).astype(int)
    return np.array([vectors.index_to_key[row] for row in rows], object), vectors.vectors[rows]


def _write(vectors: WordVectors, options: ExportOptions, folder: Path) -> None:
    module, (words, rows) = Signatures(vectors, options), _sample(vectors)
    words[-1] += "?"  # an unknown word takes a way of its own through the graph
    signatures, samples = module.trace(), {"vectors": rows, "items": words[:, None]}
    tf.saved_model.save(module, folder, signatures)
    # A server can miss an op until its first use, so every signature is asked.
    write_warmup(
        folder,
        (
            (name, {key: samples.get(key, words) for key in inputs})
            for name, function in signatures.items()
            for inputs in function.structured_input_signature[1:]
        ),
    )


def _verify(vectors: WordVectors, folder: Path) -> None:
    words, rows = _sample(vectors)
    reply = LoadedVersion(folder).run("serving_default", {"words": words})
    if not np.array_equal(reply["vectors"], rows):
        raise Tfw2vError("the export did not give the vectors back, so it was discarded")
