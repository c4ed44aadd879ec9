"""TF Serving's warm-up file: requests that a server runs before it takes a version into use."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, text_format

Request = tuple[str, dict[str, np.ndarray]]
"""A signature's name, and its inputs."""

_FILE = "assets.extra/tf_serving_warmup_requests"

# The fields of PredictionLog that we use. TF Serving's own package would bring in gRPC.
_MESSAGES = """
name: "tfw2v/warmup.proto" package: "tfw2v" syntax: "proto3"
dependency: "tensorflow/core/framework/tensor.proto"
message_type { name: "Spec" field { name: "signature_name" number: 3 type: TYPE_STRING } }
message_type {
  name: "Input"
  field { name: "key" number: 1 type: TYPE_STRING }
  field { name: "value" number: 2 type_name: ".tensorflow.TensorProto" }
}
message_type {
  name: "Request"
  field { name: "model_spec" number: 1 type_name: ".tfw2v.Spec" }
  field { name: "inputs" number: 2 type_name: ".tfw2v.Input" label: LABEL_REPEATED }
}
message_type { name: "Predict" field { name: "request" number: 1 type_name: ".tfw2v.Request" } }
message_type { name: "Log" field { name: "predict_log" number: 6 type_name: ".tfw2v.Predict" } }
"""
_pool = descriptor_pool.Default()
_pool.Add(text_format.Parse(_MESSAGES, descriptor_pb2.FileDescriptorProto()))
_Log: Any = message_factory.GetMessageClass(_pool.FindMessageTypeByName("tfw2v.Log"))


def write_warmup(version: Path, requests: Iterable[Request]) -> None:
    """Write the file into a version's folder."""
    (version / _FILE).parent.mkdir(exist_ok=True)
    with tf.io.TFRecordWriter(str(version / _FILE)) as file:
        for signature, inputs in requests:
            log = _Log()
            log.predict_log.request.model_spec.signature_name = signature
            for name, value in inputs.items():
                log.predict_log.request.inputs.add(key=name, value=tf.make_tensor_proto(value))
            file.write(log.SerializeToString())


def read_warmup(version: Path) -> Iterator[Request]:
    """Yield a version's requests, if it has any."""
    if (version / _FILE).exists():
        for record in tf.data.TFRecordDataset(str(version / _FILE)).as_numpy_iterator():
            request = _Log.FromString(record).predict_log.request
            inputs = {entry.key: tf.make_ndarray(entry.value) for entry in request.inputs}
            yield request.model_spec.signature_name, inputs
