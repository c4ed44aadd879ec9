"""Run a SavedModel with TensorFlow's C++ loader, as TF Serving does, without `import tensorflow`.

python cpp_loader.py VERSION_FOLDER < {"input": "op:0", "outputs": {...}, "words": [...]}
"""

import ctypes
import importlib.util
import json
import sys
from ctypes import byref, c_char_p, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path

import numpy as np

STRING, STRING_BYTES, DTYPES = 7, 24, {1: np.float32, 10: np.bool_}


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
        sys.exit(call("TF_Message", c_char_p, status).decode())
    return value


def endpoint(name):
    operation, index = name.split(":")
    return Output(call("TF_GraphOperationByName", c_void_p, graph, operation.encode()), int(index))


def string_tensor(words):
    words = np.array(words, object)
    shape, size = (c_int64 * words.ndim)(*words.shape), c_size_t(STRING_BYTES * words.size)
    tensor = call("TF_AllocateTensor", c_void_p, STRING, shape, words.ndim, size)
    for number, word in enumerate(words.flat):
        place = c_void_p(call("TF_TensorData", c_void_p, tensor).value + STRING_BYTES * number)
        call("TF_StringInit", None, place)
        call("TF_StringCopy", None, place, word.encode(), c_size_t(len(word.encode())))
    return tensor


def as_list(tensor):
    rank = call("TF_NumDims", c_int, tensor)
    shape = [call("TF_Dim", c_int64, tensor, axis) for axis in range(rank)]
    size = call("TF_TensorByteSize", c_size_t, tensor)
    data = ctypes.string_at(call("TF_TensorData", c_void_p, tensor), size)
    return np.frombuffer(data, DTYPES[call("TF_TensorType", c_int, tensor)]).reshape(shape).tolist()


request = json.load(sys.stdin)
text_ops = next((package("tensorflow_text") / "python/ops").glob("_normalize_ops.*"))
checked("TF_LoadLibrary", c_void_p, str(text_ops).encode())
options, tags = call("TF_NewSessionOptions", c_void_p), (c_char_p * 1)(b"serve")
folder = sys.argv[1].encode()
session = checked(
    "TF_LoadSessionFromSavedModel", c_void_p, options, None, folder, tags, 1, graph, None
)
count = len(request["outputs"])
wanted, results = (
    (Output * count)(*map(endpoint, request["outputs"].values())),
    (c_void_p * count)(),
)
feed = byref(endpoint(request["input"])), byref(string_tensor(request["words"])), 1
checked("TF_SessionRun", None, session, None, *feed, wanted, results, count, None, 0, None)
assert "tensorflow" not in sys.modules
print(
    json.dumps(
        {name: as_list(c_void_p(t)) for name, t in zip(request["outputs"], results, strict=True)}
    )
)
