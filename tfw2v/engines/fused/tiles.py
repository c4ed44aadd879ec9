"""Pieces of matrix products, unrolled so that their sums stay in registers.

Table rows are not padded, so a row's last vector is its last 16 floats, and overlaps the one
before. Rows under 16 floats use masks instead. Scratch rows lie whole vectors apart.
"""

from collections.abc import Callable

from llvmlite import ir
from llvmlite.ir import IRBuilder, Value
from numba import types

from tfw2v.engines.fused import simd, terms
from tfw2v.engines.fused.simd import (
    FLOAT,
    INT,
    INT_VECTOR,
    LANES,
    VECTOR,
    floats,
    index,
    indices,
    instruction,
)
from tfw2v.engines.fused.terms import DEPTH, FEATURES
from tfw2v.jit import cgutils

# AVX-512 has registers for 32 of our vectors; AVX2 and Neon have room for 8.
_MANY_REGISTERS = "+avx512f" in FEATURES
TILE_ROWS = 4
SCORE_ROWS = 8 if _MANY_REGISTERS else 4
_PANEL = 4 if _MANY_REGISTERS else 1

_ZEROS = ir.Constant(VECTOR, None)
_LANE_NUMBERS = ir.Constant(INT_VECTOR, list(range(LANES)))
_number = cgutils.intp_t


def _load(builder: IRBuilder, pointer: Value, offset: Value) -> Value:
    return builder.load(builder.gep(pointer, [offset]))


def _row(builder: IRBuilder, addresses: Value, slot: Value) -> Value:
    return builder.inttoptr(_load(builder, addresses, slot), FLOAT.as_pointer())


def _accumulate(
    builder: IRBuilder, sums: list[list[Value]], factors: list[Value], row: list[Value]
) -> None:
    """Emit sums[r][v] += factors[r] · row[v]."""
    for row_sums, factor in zip(sums, factors, strict=True):
        spread = simd.emit_splat(builder, factor)
        for slot, value in zip(row_sums, row, strict=True):
            builder.store(terms.emit_multiply_add(builder, spread, value, builder.load(slot)), slot)


class _Panel:
    """Emits access to some neighbouring vectors of a row."""

    def __init__(
        self, builder: IRBuilder, first: Value, vectors: int, dim: Value, *, narrow: bool
    ) -> None:
        self._builder = builder
        self.columns = [builder.add(first, _number(LANES * vector)) for vector in range(vectors)]
        self._mask = None

        def lanes(comparison: str, bound: Value) -> Value:
            bounds = simd.emit_splat(builder, builder.trunc(bound, INT))
            return builder.icmp_signed(comparison, _LANE_NUMBERS, bounds)

        if narrow:
            self._mask = self.fresh_lanes = lanes("<", dim)
        else:
            last = self.columns[-1], builder.sub(dim, _number(LANES))
            self.columns[-1] = simd.call_llvm(builder, "llvm.smin.i64", _number, *last)
            self.fresh_lanes = lanes(">=", builder.sub(last[0], self.columns[-1]))

    def load(self, row: Value) -> list[Value]:
        addresses = [simd.emit_address(self._builder, row, column) for column in self.columns]
        if self._mask is None:
            return [self._builder.load(address, align=4) for address in addresses]
        arguments = addresses[0], INT(4), self._mask, _ZEROS
        return [simd.call_llvm(self._builder, "llvm.masked.load.v16f32.p0", VECTOR, *arguments)]

    def store(self, row: Value, values: list[Value]) -> None:
        for column, value in zip(self.columns, values, strict=True):
            address = simd.emit_address(self._builder, row, column)
            if self._mask is None:
                self._builder.store(value, address, align=4)
            else:
                arguments = value, address, INT(4), self._mask
                simd.call_llvm(
                    self._builder, "llvm.masked.store.v16f32.p0", ir.VoidType(), *arguments
                )


def _for_each_panel(builder: IRBuilder, dim: Value, emit: Callable[[_Panel], None]) -> None:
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


def _padded(builder: IRBuilder, dim: Value) -> Value:
    return builder.and_(builder.add(dim, _number(LANES - 1)), _number(-LANES))


def _scratch_row(builder: IRBuilder, rows: Value, row: Value, dim: Value) -> Value:
    return builder.gep(rows, [builder.mul(row, _padded(builder, dim))])


def _stage(
    builder: IRBuilder,
    panel: _Panel,
    rows: list[list[Value]],
    first: Value,
    targets: Value,
    dim: Value,
) -> None:
    """Emit the copies of a panel of DEPTH rows, from row `first`, as terms across and along."""
    across, along = targets
    columns = [list(values) for values in zip(*rows, strict=True)]
    target = _scratch_row(builder, across, builder.udiv(first, _number(DEPTH)), dim)
    panel.store(target, [terms.emit_across(builder, values) for values in columns])
    if DEPTH > 1:  # or else the two are one
        rows = [_scratch_row(builder, along, builder.add(first, _number(r)), dim) for r in (0, 1)]
        for column, values in zip(panel.columns, columns, strict=True):
            terms.emit_store_along(builder, rows, column, values)


@instruction(types.void, floats, floats, indices, index, index)
def stage_rows(
    builder: IRBuilder,
    across: Value,
    along: Value,
    addresses: Value,
    count: Value,
    dim: Value,
) -> None:
    """Copy the rows at `count` addresses into scratch, as terms."""

    def emit(panel: _Panel) -> None:
        with cgutils.for_range_slice(builder, _number(0), count, _number(DEPTH)) as (first, _):
            slots = [builder.add(first, _number(row)) for row in range(DEPTH)]
            rows = [panel.load(_row(builder, addresses, slot)) for slot in slots]
            _stage(builder, panel, rows, first, (across, along), dim)

    _for_each_panel(builder, dim, emit)


@instruction(types.void, floats, floats, floats, floats, indices, index, index)
def gather_tile(
    builder: IRBuilder,
    across: Value,
    along: Value,
    weights: Value,
    source: Value,
    terms: Value,
    count: Value,
    dim: Value,
) -> None:
    """Stage, as row r < TILE_ROWS, Σ weights[t, r] · source[t] over `count` of `terms`."""

    def emit(panel: _Panel) -> None:
        sums = [
            [cgutils.alloca_once_value(builder, _ZEROS) for _ in panel.columns]
            for _ in range(TILE_ROWS)
        ]
        with cgutils.for_range(builder, count) as loop:
            term = _load(builder, terms, loop.index)
            start = builder.gep(weights, [builder.mul(term, _number(LANES))])
            factors = [_load(builder, start, _number(row)) for row in range(TILE_ROWS)]
            _accumulate(
                builder, sums, factors, panel.load(_scratch_row(builder, source, term, dim))
            )
        for first in range(0, TILE_ROWS, DEPTH):
            rows = [list(map(builder.load, slots)) for slots in sums[first : first + DEPTH]]
            _stage(builder, panel, rows, _number(first), (across, along), dim)

    _for_each_panel(builder, dim, emit)


@instruction(types.void, indices, floats, floats, floats, index, index, index)
def scatter_tile(
    builder: IRBuilder,
    addresses: Value,
    shrinks: Value,
    weights: Value,
    source: Value,
    low: Value,
    high: Value,
    dim: Value,
) -> None:
    """Shrink each row r < TILE_ROWS, and add Σ weights[r, t] · source[t], over low <= t < high."""
    rows = [_row(builder, addresses, _number(row)) for row in range(TILE_ROWS)]
    kept = [builder.fsub(FLOAT(1), _load(builder, shrinks, _number(r))) for r in range(TILE_ROWS)]

    def emit(panel: _Panel) -> None:
        before = [panel.load(row) for row in rows]
        shrunk = [
            [builder.fmul(value, simd.emit_splat(builder, share)) for value in row]
            for row, share in zip(before, kept, strict=True)
        ]
        sums = [[cgutils.alloca_once_value(builder, value) for value in row] for row in shrunk]
        with cgutils.for_range_slice(builder, low, high, _number(1)) as (term, _):
            start = builder.gep(weights, [term])
            factors = [_load(builder, start, _number(row * LANES)) for row in range(TILE_ROWS)]
            _accumulate(
                builder, sums, factors, panel.load(_scratch_row(builder, source, term, dim))
            )
        for row, old, slots in zip(rows, before, sums, strict=True):
            new = list(map(builder.load, slots))
            if len(new) == 1:  # the panel before this one has changed the overlap already
                new = [builder.select(panel.fresh_lanes, new[0], old[0])]
            panel.store(row, new)

    _for_each_panel(builder, dim, emit)


@instruction(types.void, floats, floats, floats, index)
def score_tile(builder: IRBuilder, out: Value, along: Value, by_lane: Value, dim: Value) -> None:
    """Set out[r, lane] to the dot product of row r < SCORE_ROWS with by_lane[:, lane]."""
    rows = [_scratch_row(builder, along, _number(row), dim) for row in range(SCORE_ROWS)]
    sums = [[cgutils.alloca_once_value(builder, _ZEROS)] for _ in rows]
    terms = builder.udiv(builder.add(dim, _number(DEPTH - 1)), _number(DEPTH))
    with cgutils.for_range(builder, terms) as loop:
        start = simd.emit_address(builder, by_lane, builder.mul(loop.index, _number(LANES)))
        factors = [_load(builder, row, loop.index) for row in rows]
        _accumulate(builder, sums, factors, [builder.load(start, align=4)])
    for row, (slot,) in enumerate(sums):
        builder.store(
            builder.load(slot), simd.emit_address(builder, out, _number(row * LANES)), align=4
        )


@instruction(types.void, floats, floats, index)
def transpose_tile(builder: IRBuilder, out: Value, source: Value, width: Value) -> None:
    """Transpose 16 × 16 floats from rows `width` apart into contiguous rows."""
    half = LANES // 2
    rows = [
        builder.load(simd.emit_address(builder, source, builder.mul(_number(row), width)), align=4)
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
        builder.store(value, simd.emit_address(builder, out, _number(row * LANES)), align=4)
