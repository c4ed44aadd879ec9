"""The operands of the matrix products, in the narrowest type that the CPU multiplies faster.

A term is 32 bits: one float32, or two bfloat16 whose two products one instruction adds up.
Sums and the tables are always float32.

The two numbers of a term must be two steps of the same sum. A dot product sums along a row, so rows
staged *along* pair neighbouring columns. A weighted sum of rows sums across them, so rows staged
*across* pair the same column of two rows. Float32 rows need no staging.
"""

from llvmlite import ir
from llvmlite.ir import IRBuilder, Value

from tfw2v.engines.fused import simd
from tfw2v.engines.fused.simd import INT, LANES, VECTOR, instruction, vector
from tfw2v.jit import target_cpu

_CPU, FEATURES = target_cpu()
# On AMD's cores the instruction is as quick as a float32 one. It is untried on others.
DEPTH = 2 if _CPU.startswith("znver") and "+avx512bf16" in FEATURES else 1
"""Numbers in a term."""


class _BFloat(ir.Type):
    def _to_string(self) -> str:
        return "bfloat"


_HALVES = ir.VectorType(_BFloat(), 2 * LANES)


def _rounded(builder: IRBuilder, first: Value, second: Value, order: list[int]) -> Value:
    """Round two vectors to bfloat16, and pick from their 32 numbers."""
    both = simd.call_llvm(builder, "llvm.x86.avx512bf16.cvtne2ps2bf16.512", _HALVES, second, first)
    both = builder.bitcast(both, ir.VectorType(ir.IntType(16), 2 * LANES))
    return builder.shuffle_vector(both, both, ir.Constant(ir.VectorType(INT, len(order)), order))


def emit_across(builder: IRBuilder, rows: list[Value]) -> Value:
    """Emit terms that each hold one column of DEPTH vectors."""
    if DEPTH == 1:
        return rows[0]
    order = [place // 2 + place % 2 * LANES for place in range(2 * LANES)]
    return builder.bitcast(_rounded(builder, rows[0], rows[1], order), VECTOR)


def emit_store_along(
    builder: IRBuilder, targets: list[Value], column: Value, rows: list[Value]
) -> None:
    """Write two vectors at `column` of rows whose terms hold neighbouring columns."""
    for place, target in enumerate(targets):
        value = _rounded(builder, rows[0], rows[-1], [place * LANES + n for n in range(LANES)])
        numbers = builder.bitcast(target, value.type.element.as_pointer())
        builder.store(value, simd.emit_address(builder, numbers, column, value.type), align=2)


def emit_multiply_add(builder: IRBuilder, left: Value, right: Value, sums: Value) -> Value:
    """Emit `sums` plus the products of two vectors of terms."""
    if DEPTH == 1:
        return simd.emit_multiply_add(builder, left, right, sums)
    operands = (builder.bitcast(side, _HALVES) for side in (right, left))
    return simd.call_llvm(builder, "llvm.x86.avx512bf16.dpbf16ps.512", VECTOR, sums, *operands)


@instruction(vector, vector, vector)
def across(builder: IRBuilder, first: Value, last: Value) -> Value:
    """Return the terms of DEPTH rows, given the first and the last."""
    return emit_across(builder, [first, last])


@instruction(vector, vector)
def along(builder: IRBuilder, row: Value) -> Value:
    """Return a row of 16 numbers as terms, followed by zeros."""
    if DEPTH == 1:
        return row
    return builder.bitcast(_rounded(builder, row, VECTOR(None), list(range(2 * LANES))), VECTOR)
