"""The sigmoid and its loss, from polynomials that are good to about 1e-4."""

from collections.abc import Callable

import numpy as np
from llvmlite import ir
from llvmlite.ir import IRBuilder, Value

from tfw2v.engines.fused import simd
from tfw2v.engines.fused.simd import INT_VECTOR, LANES, VECTOR, Lanes, instruction, splat, vector
from tfw2v.jit import inlined

_LOG2_E = float(np.log2(np.e))
_SATURATED = 20.0  # the sigmoid is within 2e-9 of its limit here


def _approximate(
    function: Callable[[np.ndarray], np.ndarray], end: float, degree: int
) -> Callable[[Lanes], Lanes]:
    """Make an instruction that evaluates a polynomial fit of `function` on [0, end]."""
    series = np.polynomial.Chebyshev.interpolate(function, degree, domain=[0, end])
    coefficients = series.convert(kind=np.polynomial.Polynomial).coef[::-1].tolist()

    @instruction(vector, vector)
    def polynomial(builder: IRBuilder, x: Value) -> Value:
        value, *rest = (ir.Constant(VECTOR, [number] * LANES) for number in coefficients)
        for coefficient in rest:
            value = simd.emit_multiply_add(builder, value, x, coefficient)
        return value

    return polynomial


_power_of_two = _approximate(np.exp2, 1.0, 4)
_log1p_over_x = _approximate(lambda x: np.log1p(x) / x, 1.0, 4)


@instruction(vector, vector)
def _floor(builder: IRBuilder, x: Value) -> Value:
    return simd.call_llvm(builder, "llvm.floor.v16f32", VECTOR, x)


@instruction(vector, vector, vector)
def _times_two_to_the(builder: IRBuilder, x: Value, whole: Value) -> Value:
    exponent = builder.shl(builder.fptosi(whole, INT_VECTOR), ir.Constant(INT_VECTOR, [23] * LANES))
    return builder.bitcast(builder.add(builder.bitcast(x, INT_VECTOR), exponent), VECTOR)


@inlined
def logistic(score: Lanes, positive: Lanes, negative: Lanes) -> tuple[Lanes, Lanes]:
    """Return the loss of weighted positives and negatives, and minus its derivative."""
    zero, one, limit = splat(0), splat(1), splat(_SATURATED)
    size = simd.magnitude(score)
    power = simd.smaller(size, limit) * splat(-_LOG2_E)
    whole = _floor(power)
    small = _times_two_to_the(_power_of_two(power - whole), whole)  # exp(-size)
    both = positive + negative
    sigmoid = simd.if_less(score, zero, small, one) / (one + small)
    wrong_side = simd.if_less(score, zero, positive, negative)
    loss = both * small * _log1p_over_x(small) + wrong_side * size
    return loss, positive - both * sigmoid
