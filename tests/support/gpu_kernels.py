"""Checking a traced function against the kernels that TensorFlow registers for a GPU."""

import functools

import tensorflow as tf
from tensorflow.core.framework.node_def_pb2 import NodeDef
from tensorflow.python.framework import kernels, op_def_registry

# These hold other functions, or only mark the graph. No kernel of theirs computes anything.
_STRUCTURE = {"Placeholder", "NoOp", "PartitionedCall", "StatefulPartitionedCall", "While"}


_start_xla = tf.function(lambda: tf.zeros(1) + 1, jit_compile=True)


@functools.cache
def _kernels(op):
    _start_xla()  # it lists its kernels on first use
    return kernels.get_registered_kernels_for_op(op).kernel


def _has_kernel(node, devices):
    """Tell whether one of these devices has a kernel for the node's op and its very types."""
    defaults = {attr.name: attr.default_value for attr in op_def_registry.get(node.op).attr}

    def types(name):
        value = node.attr[name] if name in node.attr else defaults[name]
        return set(value.list.type) if value.HasField("list") else {value.type}

    return any(
        kernel.device_type in devices
        and all(
            types(rule.name) <= set(rule.allowed_values.list.type) for rule in kernel.constraint
        )
        for kernel in _kernels(node.op)
    )


def _nodes(traced):
    """Yield every node that the function reaches, and whether XLA compiles it."""
    graph = traced.graph.as_graph_def()
    library = {function.signature.name: function for function in graph.library.function}

    def within(function, in_xla):
        in_xla = in_xla or (
            "_XlaMustCompile" in function.attr and function.attr["_XlaMustCompile"].b
        )
        for node in function.node_def:
            yield node, in_xla
            for name in filter(None, (value.func.name for value in node.attr.values())):
                yield from within(library[name], in_xla)

    return within(traced.function_def, False)


def uses_xla(traced):
    return any(in_xla for _, in_xla in _nodes(traced))


def problems(traced):
    """List the ops that would leave a GPU or fail on it, and the variables that it cannot hold."""
    found = set()
    for node, in_xla in _nodes(traced):
        devices = {"XLA_GPU_JIT"} if in_xla else {"GPU", "DEFAULT"}
        if node.op not in _STRUCTURE and not _has_kernel(node, devices):
            types = [tf.as_dtype(value.type).name for value in node.attr.values() if value.type]
            found.add(f"{node.op} of {sorted(types)}, {'inside' if in_xla else 'outside'} XLA")
        if node.device and "CPU" in node.device:
            found.add(f"{node.name} is held to the CPU")
    for variable in traced.variables:
        handle = NodeDef(op="VarHandleOp")
        handle.attr["dtype"].type = variable.dtype.as_datatype_enum
        if not _has_kernel(handle, {"GPU", "DEFAULT"}):
            found.add(f"a variable of {variable.dtype.name} {variable.shape} stays on the host")
    return sorted(found)
