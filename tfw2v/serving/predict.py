"""The predict call: TF Serving's JSON, in rows or in columns, to tensors and back."""

import base64
import binascii
import functools
from typing import Any

import numpy as np
import orjson
import tensorflow as tf

from tfw2v.errors import InputError
from tfw2v.export.runtime import LoadedVersion

MOST_ROWS = 10_000
_SEARCHES_AT_A_TIME, _ROWS_AT_A_TIME, _BYTES_AT_A_TIME = 64, 256, 1 << 17


def _is_named(value: Any) -> bool:
    """Tell an object of inputs from an object that is one string."""
    return isinstance(value, dict) and set(value) != {"b64"}


def _string(value: Any) -> str | bytes:
    if isinstance(value, str):
        return value
    if not isinstance(value, dict) or _is_named(value):
        raise TypeError
    return base64.b64decode(value["b64"], validate=True)


def _tensor(name: str, value: Any, info: Any) -> np.ndarray:
    """Make [B] or [B, N] strings, or [B, D] floats: the kinds of input that our signatures have."""
    is_text, width = info.dtype == tf.string.as_datatype_enum, info.tensor_shape.dim[-1].size
    is_table = is_text and len(info.tensor_shape.dim) == 2
    if isinstance(value, list) and len(value) > MOST_ROWS:
        raise InputError(f"a request may hold {MOST_ROWS:,} rows, and this one has {len(value):,}")
    try:
        if not isinstance(value, list):
            raise TypeError
        if is_table:
            if not all(isinstance(row, list) for row in value):
                raise TypeError
            rows = [list(map(_string, row)) for row in value]
            return np.array(rows, object).reshape(len(rows), max(map(len, rows), default=0))
        if is_text:
            return np.array(list(map(_string, value)), object)
        if not all(isinstance(row, list) and {*map(type, row)} <= {int, float} for row in value):
            raise TypeError
        with np.errstate(over="ignore"):
            return np.array(value, np.float32).reshape(len(value), width)
    except (TypeError, ValueError, binascii.Error):
        kind = "a string" if is_text else f"a list of {width} numbers"
        kind = 'a list of strings, padded with "" to one length,' if is_table else kind
        raise InputError(f"input {name!r} must have {kind} for each row") from None


def _from_rows(rows: Any, names: list[str]) -> dict[str, Any]:
    if not isinstance(rows, list) or not rows:
        raise InputError("'instances' must be a list with at least one row")
    if len(names) == 1 and not _is_named(rows[0]):
        return {names[0]: rows}
    if not all(isinstance(row, dict) and sorted(row) == names for row in rows):
        raise InputError(f"each row must be an object with exactly the keys {', '.join(names)}")
    return {name: [row[name] for row in rows] for name in names}


def _from_columns(columns: Any, names: list[str]) -> dict[str, Any]:
    if len(names) == 1 and not _is_named(columns):
        return {names[0]: columns}
    if not isinstance(columns, dict) or not columns.keys() >= set(names):
        raise InputError(f"'inputs' must be an object with the keys {', '.join(names)}")
    return columns


def _parse(body: bytes) -> dict[str, Any]:
    try:
        request = orjson.loads(body)  # which refuses deep nesting
    except orjson.JSONDecodeError as error:
        raise InputError(f"JSON Parse error: {error}") from None
    if not isinstance(request, dict) or ("instances" in request) == ("inputs" in request):
        raise InputError("the body must be an object with either 'instances' or 'inputs'")
    if not isinstance(request.get("signature_name", ""), str):
        raise InputError("'signature_name' must be a string")
    return request


class Prediction:
    """A request's body, checked and cut into slices that are each quick to answer."""

    def __init__(self, model: LoadedVersion, body: bytes) -> None:
        request = _parse(body)
        signature = request.get("signature_name") or "serving_default"
        known = sorted(name for name, tensors in model.signatures.items() if tensors.inputs)
        if signature not in known:
            raise InputError(f"there is no signature {signature!r:.80}, only {', '.join(known)}")
        tensors, self._by_row = model.signatures[signature], "instances" in request
        read = _from_rows if self._by_row else _from_columns
        given = read(request["instances" if self._by_row else "inputs"], sorted(tensors.inputs))
        inputs = {name: _tensor(name, given[name], info) for name, info in tensors.inputs.items()}
        self.rows, *others = {*map(len, inputs.values())}
        if others:
            raise InputError("every input must have the same number of rows")
        size = _SEARCHES_AT_A_TIME if "neighbors" in tensors.outputs else _ROWS_AT_A_TIME
        size = max(min(size, self.rows * _BYTES_AT_A_TIME // len(body)), 1)
        self._run = functools.partial(model.run, signature)
        self.slices = [
            {name: rows[first : first + size] for name, rows in inputs.items()}
            for first in range(0, self.rows or 1, size)
        ]

    def answer(self, inputs: dict[str, np.ndarray]) -> dict[str, bytes]:
        """Return one slice's part of each of the reply's lists, as JSON without the brackets."""
        outputs = self._run(inputs)
        columns = {k: v.tolist() if v.dtype == object else v for k, v in outputs.items()}
        if self._by_row:
            rows = [
                dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)
            ]
            columns = {"predictions": rows}
        option = orjson.OPT_SERIALIZE_NUMPY
        return {
            name: orjson.dumps(part, bytes.decode, option)[1:-1] for name, part in columns.items()
        }

    def reply(self, answers: list[dict[str, bytes]]) -> bytes:
        """Join the slices' answers."""
        lists = {
            name: orjson.Fragment(b"[%b]" % b",".join(part[name] for part in answers))
            for name in answers[0]
        }
        return orjson.dumps(lists if self._by_row else {"outputs": lists})
