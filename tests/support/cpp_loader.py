"""Run a SavedModel with TensorFlow's C++ loader, as TF Serving does, without `import tensorflow`.

    python cpp_loader.py VERSION_FOLDER < pickled [(feeds, fetches), ...]

Feeds map tensor names to nested lists, and fetches map any keys to tensor names. Each call gives
a dict of nested lists, or an error's message.
"""

import ctypes
import importlib.util
import pickle
import sys
from ctypes import c_char_p, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path

import numpy as np

FLOAT, STRING, STRING_BYTES, DTYPES = 1, 7, 24, {1: np.float32, 10: np.bool_}


def package(name):
    return Path(importlib.util.find_spec(name).origin).parent


for stem in "libtensorflow_framework", "libtensorflow_cc":
    library = ctypes.CDLL(str(min(package("tensorflow").glob(f"{stem}.*2*"))), ctypes.RTLD_GLOBAL)


def call(name, result, *arguments):
    function = getattr(library, name)
    function.restype = result
    value = function(*arguments)
    return c_void_p(value) if result is c_void_p else value


class Output(ctypes.Structure):
    _fields_ = (("operation", c_void_p), ("index", c_int))


status, graph = call("TF_NewStatus", c_void_p), call("TF_NewGraph", c_void_p)


def checked(name, result, *arguments):
    value = call(name, result, *arguments, status)
    if call("TF_GetCode", c_int, status):
        raise RuntimeError(call("TF_Message", c_char_p, status).decode(errors="replace"))
    return value


def endpoints(names):
    places = [name.encode().split(b":") for name in names]
    found = [Output(call("TF_GraphOperationByName", c_void_p, graph, n), int(i)) for n, i in places]
    return (Output * len(found))(*found)


def string_places(tensor, count):
    start = call("TF_TensorData", c_void_p, tensor).value
    return [c_void_p(start + STRING_BYTES * number) for number in range(count)]


def to_tensor(values):
    values = np.array(values, object)
    is_text = not any(isinstance(value, float) for value in values.flat)
    kind, size = (STRING, STRING_BYTES * values.size) if is_text else (FLOAT, 4 * values.size)
    shape = (c_int64 * values.ndim)(*values.shape)
    tensor = call("TF_AllocateTensor", c_void_p, kind, shape, values.ndim, c_size_t(size))
    if not is_text:
        ctypes.memmove(call("TF_TensorData", c_void_p, tensor), values.astype("f").tobytes(), size)
        return tensor
    for place, word in zip(string_places(tensor, values.size), values.flat, strict=True):
        data = word.encode() if isinstance(word, str) else word
        call("TF_StringInit", None, place)
        call("TF_StringCopy", None, place, data, c_size_t(len(data)))
    return tensor


def to_list(tensor):
    rank, kind = call("TF_NumDims", c_int, tensor), call("TF_TensorType", c_int, tensor)
    shape = [call("TF_Dim", c_int64, tensor, axis) for axis in range(rank)]
    if kind == STRING:
        words = [
            ctypes.string_at(
                call("TF_StringGetDataPointer", c_void_p, place),
                call("TF_StringGetSize", c_size_t, place),
            ).decode()
            for place in string_places(tensor, int(np.prod(shape)))
        ]
        return np.array(words, object).reshape(shape).tolist()
    size = call("TF_TensorByteSize", c_size_t, tensor)
    data = ctypes.string_at(call("TF_TensorData", c_void_p, tensor), size)
    return np.frombuffer(data, DTYPES[kind]).reshape(shape).tolist()


def run(feeds, fetches):
    given = (c_void_p * len(feeds))(*map(to_tensor, feeds.values()))
    results = (c_void_p * len(fetches))()
    inputs = endpoints(feeds), given, len(feeds)
    outputs = endpoints(fetches.values()), results, len(fetches)
    try:
        checked("TF_SessionRun", None, session, None, *inputs, *outputs, None, 0, None)
    except RuntimeError as error:
        return str(error)
    return {key: to_list(c_void_p(tensor)) for key, tensor in zip(fetches, results, strict=True)}


(folder,) = sys.argv[1:]
options, tags = call("TF_NewSessionOptions", c_void_p), (c_char_p * 1)(b"serve")
session = checked(
    "TF_LoadSessionFromSavedModel", c_void_p, options, None, folder.encode(), tags, 1, graph, None
)
replies = [run(*request) for request in pickle.load(sys.stdin.buffer)]
assert "tensorflow" not in sys.modules
pickle.dump(replies, sys.stdout.buffer)
