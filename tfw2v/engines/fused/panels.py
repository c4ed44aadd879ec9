"""Covering a row of any length with vectors. A panel is a few neighbouring ones.

Rows are not padded, so a row's last vector is its last 16 floats, and overlaps the one before.
Rows under 16 floats use masks instead, which are slow without AVX-512.
"""

from collections.abc import Callable
from typing import Literal

from llvmlite import ir
from llvmlite.ir import IRBuilder, Value

from tfw2v.engines.fused import simd
from tfw2v.engines.fused.simd import INT, INT_VECTOR, LANES, VECTOR
from tfw2v.jit import cgutils

ZEROS = ir.Constant(VECTOR, None)
_LANE_NUMBERS = ir.Constant(INT_VECTOR, list(range(LANES)))
_number = cgutils.intp_t


class Panel:
    """Emits access to `vectors` vectors of any row, from column `first`."""

    def __init__(
        self,
        builder: IRBuilder,
        first: Value,
        vectors: int,
        dim: Value,
        kind: Literal["inside", "last", "masked"],
    ) -> None:
        self._builder = builder
        self.columns = [builder.add(first, _number(LANES * vector)) for vector in range(vectors)]
        self._mask = self._lanes("<", dim) if kind == "masked" else None
        self._fresh = None
        if kind == "last":
            unmoved, self.columns[-1] = self.columns[-1], builder.sub(dim, _number(LANES))
            self._fresh = self._lanes(">=", builder.sub(unmoved, self.columns[-1]))

    def _lanes(self, comparison: str, bound: Value) -> Value:
        bounds = simd.emit_splat(self._builder, self._builder.trunc(bound, INT))
        return self._builder.icmp_signed(comparison, _LANE_NUMBERS, bounds)

    def where_fresh(self, new: Value, old: Value) -> Value:
        """Emit `new` for the last vector, except in lanes that the vector before it covers."""
        return new if self._fresh is None else self._builder.select(self._fresh, new, old)

    def load(self, row: Value) -> list[Value]:
        """Emit the panel's vectors of a row."""
        addresses = [simd.emit_address(self._builder, row, column) for column in self.columns]
        if self._mask is None:
            return [self._builder.load(address, align=4) for address in addresses]
        arguments = addresses[0], INT(4), self._mask, ZEROS
        return [simd.call_llvm(self._builder, "llvm.masked.load.v16f32.p0", VECTOR, *arguments)]

    def store(self, row: Value, values: list[Value]) -> None:
        """Emit the writing of values that do not depend on what the row holds."""
        for column, value in zip(self.columns, values, strict=True):
            address = simd.emit_address(self._builder, row, column)
            if self._mask is None:
                self._builder.store(value, address, align=4)
            else:
                name, arguments = "llvm.masked.store.v16f32.p0", (address, INT(4), self._mask)
                simd.call_llvm(self._builder, name, ir.VoidType(), value, *arguments)

    def update(self, row: Value, values: list[Value]) -> None:
        """Emit the writing of values that do, so that no column is changed twice."""
        # With more vectors, both copies of the overlap were read before any change.
        if len(values) == 1 and self._fresh is not None:
            # LLVM would turn a choice of old or new into a masked store, which is slow in AVX2.
            (old,), builder = self.load(row), self._builder
            values = [builder.fadd(old, self.where_fresh(builder.fsub(values[0], old), ZEROS))]
        self.store(row, values)


def for_each_panel(
    builder: IRBuilder, dim: Value, widest: int, emit: Callable[[Panel], None]
) -> None:
    """Emit a loop that covers a row with panels of up to `widest` vectors."""
    with builder.if_else(builder.icmp_signed("<", dim, _number(LANES))) as (narrow, wide):
        with narrow:
            emit(Panel(builder, _number(0), 1, dim, "masked"))
        with wide:
            step = _number(widest * LANES)
            rest = builder.urem(dim, step)
            end = builder.sub(dim, rest)
            with cgutils.for_range_slice(builder, _number(0), end, step) as (first, _):
                emit(Panel(builder, first, widest, dim, "inside"))
            left = builder.udiv(builder.add(rest, _number(LANES - 1)), _number(LANES))
            for vectors in range(1, widest + 1):
                with builder.if_then(builder.icmp_signed("==", left, _number(vectors))):
                    emit(Panel(builder, end, vectors, dim, "last"))
