"""The sigmoid and its loss, from polynomials that are good to about 1e-6."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir

from tfw2v.training.engines.fused.simd import (
    LANES,
    VECTOR,
    call_llvm,
    if_less,
    inlined,
    instruction,
    magnitude,
    splat,
    vector,
)

_SATURATED = 20.0  # the sigmoid is within 2e-9 of its limit here


def _approximate(function: Callable[[Any], Any], end: float, degree: int) -> Any:
    """Make an instruction that evaluates a polynomial fit of `function` on [0, end]."""
    series = np.polynomial.Chebyshev.interpolate(function, degree, domain=[0, end])
    coefficients = series.convert(kind=np.polynomial.Polynomial).coef[::-1].tolist()

    @instruction(vector, vector)
    def polynomial(builder: Any, x: Any) -> Any:
        value, *rest = (ir.Constant(VECTOR, [number] * LANES) for number in coefficients)
        for coefficient in rest:
            value = call_llvm(builder, "llvm.fmuladd.v16f32", VECTOR, value, x, coefficient)
        return value

    return polynomial


_sixteenth_root_of_exp = _approximate(lambda x: np.exp(-x / 16), _SATURATED, 6)
_log1p_over_x = _approximate(lambda x: np.log1p(x) / x, 1.0, 6)


@inlined
def logistic(score: Any, positive: Any, negative: Any) -> tuple[Any, Any]:
    """Return the loss of weighted positives and negatives, and minus its derivative."""
    zero, one, limit = splat(0), splat(1), splat(_SATURATED)
    size = magnitude(score)
    small = _sixteenth_root_of_exp(if_less(size, limit, size, limit))
    for _ in range(4):
        small = small * small  # ends as exp(-size)
    both = positive + negative
    sigmoid = if_less(score, zero, small, one) / (one + small)
    wrong_side = if_less(score, zero, positive, negative)
    loss = both * small * _log1p_over_x(small) + wrong_side * size
    return loss, positive - both * sigmoid
