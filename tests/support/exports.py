"""Asking an export questions through the C++ loader."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

from tensorflow.core.protobuf.saved_model_pb2 import SavedModel


def meta_graph(version):
    (graph,) = SavedModel.FromString((version / "saved_model.pb").read_bytes()).meta_graphs
    return graph


def ask(version, *requests):
    """Return the reply to each (signature, inputs). LOADER_PYTHON can name an older runtime."""
    signatures = meta_graph(version).signature_def
    calls = [
        (
            {signatures[name].inputs[key].name: value for key, value in inputs.items()},
            {key: tensor.name for key, tensor in signatures[name].outputs.items()},
        )
        for name, inputs in requests
    ]
    python = os.environ.get("LOADER_PYTHON", sys.executable)
    command = [python, Path(__file__).with_name("cpp_loader.py"), version]
    done = subprocess.run(command, input=pickle.dumps(calls), capture_output=True, timeout=120)
    assert done.returncode == 0, done.stderr.decode()[-3000:]
    return pickle.loads(done.stdout)
