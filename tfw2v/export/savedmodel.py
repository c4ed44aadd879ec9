"""Writing a SavedModel where TF Serving will pick it up, and never before it is whole."""

import secrets
import shutil
from pathlib import Path

import numpy as np
import tensorflow as tf

from tfw2v.errors import InputError, require_type
from tfw2v.export.lookup import Lookup
from tfw2v.files import PathLike, sync
from tfw2v.vectors.word_vectors import WordVectors


def export_savedmodel(vectors: WordVectors, base: PathLike) -> Path:
    """Write the next numbered version under `base`, and return its path."""
    require_type(vectors, WordVectors, "model.vectors")
    if not np.isfinite([vectors.vectors.min(), vectors.vectors.max()]).all():
        raise InputError("the vectors hold NaN or infinity, so they were not exported")
    base = Path(base)
    base.mkdir(parents=True, exist_ok=True)
    draft = base / f".draft-{secrets.token_hex(4)}"  # a server ignores names that are not numbers
    draft.mkdir()
    try:
        module = Lookup(vectors)
        tf.saved_model.save(module, draft, {"serving_default": module.serving_default})
        for path in draft.rglob("*"):
            sync(path)
        versions = [int(path.name) for path in base.iterdir() if path.name.isdecimal()]
        version = draft.rename(base / str(max(versions, default=0) + 1))
    except tf.errors.OpError as error:
        raise InputError(f"cannot write {base}: {error.message.splitlines()[0]}") from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    sync(base)
    return version
