"""Pieces of matrix products, unrolled so that their sums stay in registers.

Rows are given by their addresses, so they may lie in a table or in scratch memory.
"""

from llvmlite.ir import IRBuilder, Value
from numba import types

from tfw2v.engines.fused import simd, terms
from tfw2v.engines.fused.panels import ZEROS, Panel, for_each_panel
from tfw2v.engines.fused.simd import FLOAT, LANES, floats, index, indices, instruction
from tfw2v.engines.fused.terms import DEPTH, FEATURES
from tfw2v.jit import cgutils

# AVX-512 has registers for 32 of our vectors; AVX2 and Neon have room for 8.
_MANY_REGISTERS = "+avx512f" in FEATURES
TILE_ROWS = 4
SCORE_ROWS = 12 if _MANY_REGISTERS else 4
_PANEL = 4 if _MANY_REGISTERS else 1

_number = cgutils.intp_t


def _load(builder: IRBuilder, pointer: Value, offset: Value) -> Value:
    return builder.load(builder.gep(pointer, [offset]))


def _as_row(builder: IRBuilder, address: Value) -> Value:
    return builder.inttoptr(address, FLOAT.as_pointer())


def _row(builder: IRBuilder, addresses: Value, slot: Value) -> Value:
    return _as_row(builder, _load(builder, addresses, slot))


def _first_rows(builder: IRBuilder, addresses: Value, count: int) -> list[Value]:
    return [_row(builder, addresses, _number(slot)) for slot in range(count)]


def _accumulate(
    builder: IRBuilder, sums: list[list[Value]], factors: list[Value], row: list[Value]
) -> None:
    """Emit sums[r][v] += factors[r] · row[v]."""
    for row_sums, factor in zip(sums, factors, strict=True):
        spread = simd.emit_splat(builder, factor)
        for slot, value in zip(row_sums, row, strict=True):
            builder.store(terms.emit_multiply_add(builder, spread, value, builder.load(slot)), slot)


@instruction(types.void, indices, indices, indices, index, index)
def stage_rows(
    builder: IRBuilder, across: Value, along: Value, sources: Value, count: Value, dim: Value
) -> None:
    """Copy `count` rows as terms, both across and along."""

    def emit(panel: Panel) -> None:
        with cgutils.for_range_slice(builder, _number(0), count, _number(DEPTH)) as (first, _):
            rows = _first_rows(builder, builder.gep(sources, [first]), DEPTH)
            columns = [list(values) for values in zip(*map(panel.load, rows), strict=True)]
            target = _row(builder, across, builder.udiv(first, _number(DEPTH)))
            targets = _first_rows(builder, builder.gep(along, [first]), DEPTH)
            panel.store(target, [terms.emit_across(builder, values) for values in columns])
            for column, values in zip(panel.columns, columns, strict=True):
                terms.emit_store_along(builder, targets, column, values)

    for_each_panel(builder, dim, _PANEL, emit)


@instruction(types.void, indices, floats, floats, index, index, indices, index, index)
def add_products(
    builder: IRBuilder,
    targets: Value,
    shrinks: Value,
    weights: Value,
    row_step: Value,
    term_step: Value,
    sources: Value,
    used: Value,
    dim: Value,
) -> None:
    """Shrink each target r < TILE_ROWS, and add weights[r, t] · sources[t] for each `used` bit."""
    rows, numbers = _first_rows(builder, targets, TILE_ROWS), list(map(_number, range(TILE_ROWS)))
    kept = [builder.fsub(FLOAT(1), _load(builder, shrinks, row)) for row in numbers]
    kept = [builder.select(builder.fcmp_ordered(">", k, FLOAT(0)), k, FLOAT(0)) for k in kept]
    own_weights = [builder.gep(weights, [builder.mul(row, row_step)]) for row in numbers]

    def emit(panel: Panel) -> None:
        sums = [
            [
                cgutils.alloca_once_value(
                    builder, builder.fmul(old, simd.emit_splat(builder, share))
                )
                for old in panel.load(row)
            ]
            for row, share in zip(rows, kept, strict=True)
        ]
        with simd.for_each_bit(builder, used) as term:
            factors = [_load(builder, own, builder.mul(term, term_step)) for own in own_weights]
            _accumulate(builder, sums, factors, panel.load(_row(builder, sources, term)))
        for row, slots in zip(rows, sums, strict=True):
            panel.update(row, list(map(builder.load, slots)))

    for_each_panel(builder, dim, _PANEL, emit)


@instruction(types.void, floats, indices, floats, index)
def score_tile(builder: IRBuilder, out: Value, along: Value, by_lane: Value, count: Value) -> None:
    """Set out[r, lane] to the dot product of row r < SCORE_ROWS with by_lane[:count, lane]."""
    rows = _first_rows(builder, along, SCORE_ROWS)
    sums = [[cgutils.alloca_once_value(builder, ZEROS)] for _ in rows]
    with cgutils.for_range(builder, count) as loop:
        start = simd.emit_address(builder, by_lane, builder.mul(loop.index, _number(LANES)))
        factors = [_load(builder, row, loop.index) for row in rows]
        _accumulate(builder, sums, factors, [builder.load(start, align=4)])
    for row, (slot,) in enumerate(sums):
        place = simd.emit_address(builder, out, _number(row * LANES))
        builder.store(builder.load(slot), place, align=4)


@instruction(types.void, floats, indices, index)
def transpose_four(builder: IRBuilder, out: Value, addresses: Value, count: Value) -> None:
    """Set out[column, r] to that column of row r < 4. Rows of `out` are LANES apart."""
    rows = _first_rows(builder, addresses, 4)

    def emit(panel: Panel) -> None:
        vectors = [panel.load(row)[0] for row in rows]
        for within, groups in enumerate(simd.emit_transposed_fours(builder, vectors)):
            for start in range(0, LANES, 4):
                four = simd.emit_shuffle(builder, groups, groups, range(start, start + 4))
                column = builder.add(panel.columns[0], _number(start + within))
                place = builder.mul(column, _number(LANES))
                builder.store(four, simd.emit_address(builder, out, place, four.type), align=4)

    for_each_panel(builder, count, 1, emit)


@instruction(types.void, floats, indices, indices, index, index)
def products(
    builder: IRBuilder, out: Value, firsts: Value, seconds: Value, count: Value, dim: Value
) -> None:
    """Add to each vector out[i] lanes that sum to the dot product of two float32 rows."""

    def emit(panel: Panel) -> None:
        with cgutils.for_range(builder, count) as loop:
            place = simd.emit_address(builder, out, builder.mul(loop.index, _number(LANES)))
            lefts, rights = (panel.load(_row(builder, s, loop.index)) for s in (firsts, seconds))
            lefts[-1], sums = panel.where_fresh(lefts[-1], ZEROS), builder.load(place, align=4)
            for left, right in zip(lefts, rights, strict=True):
                sums = simd.emit_multiply_add(builder, left, right, sums)
            builder.store(sums, place, align=4)

    for_each_panel(builder, dim, _PANEL, emit)


@instruction(types.void, indices, floats, floats, indices, index, index)
def add_rows(
    builder: IRBuilder,
    targets: Value,
    kept: Value,
    weights: Value,
    sources: Value,
    count: Value,
    dim: Value,
) -> None:
    """Set each float32 row targets[i] to kept[i] times itself, plus weights[i] · sources[i]."""

    def emit(panel: Panel) -> None:
        with cgutils.for_range(builder, count) as loop:
            target, source = (_row(builder, rows, loop.index) for rows in (targets, sources))
            share, weight = (
                simd.emit_splat(builder, _load(builder, f, loop.index)) for f in (kept, weights)
            )
            sums = [
                simd.emit_multiply_add(builder, weight, added, builder.fmul(old, share))
                for old, added in zip(panel.load(target), panel.load(source), strict=True)
            ]
            panel.update(target, sums)

    for_each_panel(builder, dim, _PANEL, emit)
