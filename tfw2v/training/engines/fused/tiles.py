"""Pieces of matrix products, unrolled so that their sums stay in registers.

Tiles work on table rows where they lie, through a list of addresses. Such rows are not padded,
so a row's last vector is its last 16 floats, and overlaps the one before. Scratch rows hold
whole vectors, with zeros where the last one overlaps. Rows under 16 floats use masks instead.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target

from tfw2v.training.engines.fused.simd import (
    FLOAT,
    INT,
    INT_VECTOR,
    LANES,
    VECTOR,
    call_llvm,
    emit_address,
    emit_splat,
    floats,
    index,
    indices,
    instruction,
)

# AVX-512 has registers for 32 of our vectors; AVX2 and Neon have room for 8.
_MANY_REGISTERS = "+avx512f" in cpu_target.target_context.codegen().magic_tuple()[2]
TILE_ROWS = 4
SCORE_ROWS = 8 if _MANY_REGISTERS else 4
_PANEL = 4 if _MANY_REGISTERS else 1

_ZEROS = ir.Constant(VECTOR, None)
_LANE_NUMBERS = ir.Constant(INT_VECTOR, list(range(LANES)))
_number = cgutils.intp_t


def _load(builder: Any, pointer: Any, offset: Any) -> Any:
    return builder.load(builder.gep(pointer, [offset]))


def _row(builder: Any, addresses: Any, slot: Any) -> Any:
    return builder.inttoptr(_load(builder, addresses, slot), FLOAT.as_pointer())


def _offset(builder: Any, row: Any, step: Any, column: Any) -> Any:
    return builder.add(builder.mul(row, step), column)


def _accumulate(builder: Any, sums: list[list[Any]], factors: list[Any], row: list[Any]) -> None:
    """Emit sums[r][v] += factors[r] · row[v]."""
    for row_sums, factor in zip(sums, factors, strict=True):
        spread = emit_splat(builder, factor)
        for slot, value in zip(row_sums, row, strict=True):
            operands = spread, value, builder.load(slot)
            builder.store(call_llvm(builder, "llvm.fmuladd.v16f32", VECTOR, *operands), slot)


class _Panel:
    """Emits access to some neighbouring vectors of a row."""

    def __init__(self, builder: Any, first: Any, vectors: int, dim: Any, *, narrow: bool) -> None:
        self._builder = builder
        self.columns = [builder.add(first, _number(LANES * vector)) for vector in range(vectors)]
        self._table_columns, self._mask = list(self.columns), None

        def lanes(comparison: str, bound: Any) -> Any:
            bounds = emit_splat(builder, builder.trunc(bound, INT))
            return builder.icmp_signed(comparison, _LANE_NUMBERS, bounds)

        if narrow:
            self._mask = self.fresh_lanes = lanes("<", dim)
        else:
            last = self.columns[-1], builder.sub(dim, _number(LANES))
            self._table_columns[-1] = call_llvm(builder, "llvm.smin.i64", _number, *last)
            self.fresh_lanes = lanes(">=", builder.sub(last[0], self._table_columns[-1]))

    def load(self, row: Any) -> list[Any]:
        addresses = [emit_address(self._builder, row, column) for column in self._table_columns]
        if self._mask is None:
            return [self._builder.load(address, align=4) for address in addresses]
        arguments = addresses[0], INT(4), self._mask, _ZEROS
        return [call_llvm(self._builder, "llvm.masked.load.v16f32.p0", VECTOR, *arguments)]

    def store(self, row: Any, values: list[Any]) -> None:
        # Backwards, so that the last vector's unchanged overlap is written over.
        for column, value in zip(self._table_columns[::-1], values[::-1], strict=True):
            address = emit_address(self._builder, row, column)
            if self._mask is None:
                self._builder.store(value, address, align=4)
            else:
                arguments = value, address, INT(4), self._mask
                call_llvm(self._builder, "llvm.masked.store.v16f32.p0", ir.VoidType(), *arguments)


def _for_each_panel(builder: Any, dim: Any, emit: Any) -> None:
    """Emit a loop that covers a row with the widest panels that fit in the registers."""
    with builder.if_else(builder.icmp_signed("<", dim, _number(LANES))) as (narrow, wide):
        with narrow:
            emit(_Panel(builder, _number(0), 1, dim, narrow=True))
        with wide, cgutils.for_range_slice(builder, _number(0), dim, _number(_PANEL * LANES)) as at:
            left = builder.udiv(builder.sub(builder.sub(dim, _number(1)), at[0]), _number(LANES))
            for vectors in range(1, _PANEL + 1):
                comparison = ">=" if vectors == _PANEL else "=="
                with builder.if_then(builder.icmp_signed(comparison, left, _number(vectors - 1))):
                    emit(_Panel(builder, at[0], vectors, dim, narrow=False))


def _padded(builder: Any, dim: Any) -> Any:
    return builder.and_(builder.add(dim, _number(LANES - 1)), _number(-LANES))


@instruction(types.void, floats, floats, indices, indices, index, index)
def gather_tile(
    builder: Any, out: Any, weights: Any, addresses: Any, slots: Any, count: Any, dim: Any
) -> None:
    """Set scratch row r < TILE_ROWS to Σ weights[s, r] · row s, over `count` of `slots`."""

    def emit(panel: _Panel) -> None:
        sums = [
            [cgutils.alloca_once_value(builder, _ZEROS) for _ in panel.columns]
            for _ in range(TILE_ROWS)
        ]
        with cgutils.for_range(builder, count) as loop:
            slot = _load(builder, slots, loop.index)
            places = [_offset(builder, slot, _number(LANES), _number(r)) for r in range(TILE_ROWS)]
            factors = [_load(builder, weights, place) for place in places]
            _accumulate(builder, sums, factors, panel.load(_row(builder, addresses, slot)))
        for row, row_sums in enumerate(sums):
            values = [builder.load(slot) for slot in row_sums]
            values[-1] = builder.select(panel.fresh_lanes, values[-1], _ZEROS)
            for column, value in zip(panel.columns, values, strict=True):
                place = _offset(builder, _number(row), _padded(builder, dim), column)
                builder.store(value, emit_address(builder, out, place), align=4)

    _for_each_panel(builder, dim, emit)


@instruction(types.void, indices, floats, floats, index, index, index)
def scatter_tile(
    builder: Any, addresses: Any, weights: Any, source: Any, low: Any, high: Any, dim: Any
) -> None:
    """Add Σ weights[r, i] · scratch row i, over low <= i < high, to each row r < TILE_ROWS."""
    rows = [_row(builder, addresses, _number(row)) for row in range(TILE_ROWS)]

    def emit(panel: _Panel) -> None:
        sums = [[cgutils.alloca_once_value(builder, v) for v in panel.load(row)] for row in rows]
        with cgutils.for_range_slice(builder, low, high, _number(1)) as (lane, _):
            places = [builder.add(lane, _number(row * LANES)) for row in range(TILE_ROWS)]
            starts = [_offset(builder, lane, _padded(builder, dim), c) for c in panel.columns]
            values = [builder.load(emit_address(builder, source, at), align=4) for at in starts]
            _accumulate(builder, sums, [_load(builder, weights, at) for at in places], values)
        for row, row_sums in zip(rows, sums, strict=True):
            panel.store(row, [builder.load(slot) for slot in row_sums])

    _for_each_panel(builder, dim, emit)


@instruction(types.void, floats, indices, floats, index)
def score_tile(builder: Any, out: Any, addresses: Any, by_lane: Any, dim: Any) -> None:
    """Set out[r, lane] to the dot product of row r < SCORE_ROWS with by_lane[:, lane]."""
    rows = [_row(builder, addresses, _number(row)) for row in range(SCORE_ROWS)]
    sums = [[cgutils.alloca_once_value(builder, _ZEROS)] for _ in rows]
    with cgutils.for_range(builder, dim) as loop:
        start = emit_address(builder, by_lane, builder.mul(loop.index, _number(LANES)))
        factors = [_load(builder, row, loop.index) for row in rows]
        _accumulate(builder, sums, factors, [builder.load(start, align=4)])
    for row, (slot,) in enumerate(sums):
        builder.store(builder.load(slot), emit_address(builder, out, _number(row * LANES)), align=4)


@instruction(types.void, floats, floats, index)
def transpose_tile(builder: Any, out: Any, source: Any, width: Any) -> None:
    """Transpose 16 × 16 floats from rows `width` apart into contiguous rows."""
    half = LANES // 2
    rows = [
        builder.load(emit_address(builder, source, builder.mul(_number(row), width)), align=4)
        for row in range(LANES)
    ]
    interleavings = [
        ir.Constant(INT_VECTOR, [start + lane // 2 + lane % 2 * LANES for lane in range(LANES)])
        for start in (0, half)
    ]
    for _ in range(4):  # log2(16) perfect shuffles make a transpose
        rows = [
            builder.shuffle_vector(rows[row], rows[row + half], order)
            for row in range(half)
            for order in interleavings
        ]
    for row, value in enumerate(rows):
        builder.store(value, emit_address(builder, out, _number(row * LANES)), align=4)
