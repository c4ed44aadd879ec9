"""A 16-float vector type and raw pointers for numba.

LLVM lowers the vectors to what the CPU has: one AVX-512 register, two AVX2 or four Neon.
The functions here can be called only from compiled code.
"""

import contextlib
import functools
import operator
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from llvmlite import ir
from llvmlite.ir import IRBuilder, Value
from numba import types
from numba.extending import intrinsic, models, overload, register_model

from tfw2v.jit import HELPER_OPTIONS, LINE, cgutils, inlined

# These exist only in compiled code, so Python has no types for them.
Lanes = Any
"""A vector: 16 floats, one for each centre of a block or for 16 columns of a row."""
Pointer = Any
"""A raw pointer, indexed like an array."""

LANES = 16
_CACHE_LINE = 4 * LINE
FLOAT, INT = ir.FloatType(), ir.IntType(32)
VECTOR = ir.VectorType(FLOAT, LANES)
INT_VECTOR = ir.VectorType(INT, LANES)


class VectorType(types.Type):
    """The numba type of 16 float32 lanes."""


vector = VectorType("float32x16")


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: object, numba_type: types.Type) -> None:
        super().__init__(manager, numba_type, VECTOR)


def instruction(result: types.Type, *parameters: types.Type) -> Callable[[Callable[..., Any]], Any]:
    """Turn `emit(builder, *values)` into a function of compiled code with these types."""

    def decorate(emit: Callable[..., Value]) -> Callable[..., Any]:
        def generate(
            context: Any, builder: IRBuilder, signature: Any, values: tuple[Value, ...]
        ) -> Value:
            # LLVM would unroll the short loops around us: no faster, and slow to compile.
            builder.function.attributes.add("optsize")
            arguments = zip(
                cgutils.unpack_tuple(builder, values[0]), signature.args[0], parameters, strict=True
            )
            value = emit(builder, *(context.cast(builder, *argument) for argument in arguments))
            return context.get_dummy_value() if result is types.void else value

        def typer(typing_context: object, *arguments: types.Type) -> object:
            return result(types.StarArgTuple.from_types(arguments)), generate

        typer.__name__ = typer.__qualname__ = emit.__name__
        return intrinsic(typer)

    return decorate


floats, ints, index = types.CPointer(types.float32), types.CPointer(types.int32), types.intp
indices = types.CPointer(index)


def call_llvm(
    builder: IRBuilder, name: str, result: ir.Type, *arguments: Value, **flags: object
) -> Value:
    """Emit a call of one of LLVM's own intrinsics."""
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, signature, name)
    return builder.call(function, arguments, **flags)


def emit_address(
    builder: IRBuilder, pointer: Value, offset: Value, kind: ir.Type = VECTOR
) -> Value:
    """Emit the address of the vector that starts `offset` elements after `pointer`."""
    return builder.bitcast(builder.gep(pointer, [offset]), kind.as_pointer())


def emit_splat(builder: IRBuilder, scalar: Value) -> Value:
    """Emit a vector with `scalar` in every lane."""
    blank = ir.Constant(ir.VectorType(scalar.type, LANES), None)
    first = builder.insert_element(blank, scalar, INT(0))
    return builder.shuffle_vector(first, blank, ir.Constant(INT_VECTOR, None))


def emit_multiply_add(builder: IRBuilder, left: Value, right: Value, sums: Value) -> Value:
    """Emit left · right + sums."""
    return call_llvm(builder, "llvm.fmuladd.v16f32", VECTOR, left, right, sums)


def emit_shuffle(builder: IRBuilder, first: Value, second: Value, places: Iterable[int]) -> Value:
    """Emit a pick from the lanes of two vectors, numbered through."""
    order = list(places)
    return builder.shuffle_vector(first, second, ir.VectorType(INT, len(order))(order))


def emit_transposed_fours(builder: IRBuilder, rows: list[Value]) -> list[Value]:
    """Emit four vectors with each 4 × 4 square transposed. Every CPU has these shuffles."""

    def mix(first: Value, second: Value, order: list[int]) -> Value:
        places = (start + place for start in range(0, LANES, 4) for place in order)
        return emit_shuffle(builder, first, second, places)

    transposed = []
    for half in 0, 2:
        by_turns = [half, half + LANES, half + 1, half + 1 + LANES]
        upper, lower = mix(rows[0], rows[1], by_turns), mix(rows[2], rows[3], by_turns)
        transposed += [mix(upper, lower, [n, n + 1, n + LANES, n + 1 + LANES]) for n in (0, 2)]
    return transposed


@contextlib.contextmanager
def for_each_bit(builder: IRBuilder, bits: Value) -> Iterator[Value]:
    """Emit a loop over the places of the bits that are set. At least one must be."""
    left = cgutils.alloca_once_value(builder, bits)
    body, end = builder.append_basic_block(), builder.append_basic_block()
    builder.branch(body)
    builder.position_at_end(body)
    bits = builder.load(left)
    yield builder.cttz(bits, cgutils.true_bit)
    bits = builder.and_(bits, builder.sub(bits, bits.type(1)))
    builder.store(bits, left)
    builder.cbranch(cgutils.is_true(builder, bits), body, end)
    builder.position_at_end(end)


@intrinsic
def at(typing_context: object, memory: types.Type, offset: types.Type) -> object:
    """Point `offset` elements into a contiguous array, or past another pointer."""

    def generate(
        context: Any, builder: IRBuilder, signature: Any, values: tuple[Value, ...]
    ) -> Value:
        start = values[0]
        if isinstance(memory, types.Array):
            start = context.make_array(memory)(context, builder, start).data
        return builder.gep(start, [values[1]])

    return types.CPointer(memory.dtype)(memory, index), generate


@instruction(vector, types.float32)
def splat(builder: IRBuilder, scalar: Value) -> Value:
    """Repeat a number in every lane."""
    return emit_splat(builder, scalar)


@instruction(vector, floats, index)
def load(builder: IRBuilder, pointer: Value, offset: Value) -> Value:
    """Read 16 floats."""
    return builder.load(emit_address(builder, pointer, offset), align=4)


@instruction(vector, ints, index)
def load_ints(builder: IRBuilder, pointer: Value, offset: Value) -> Value:
    """Read 16 integers as floats, which is exact below 2**24."""
    integers = builder.load(emit_address(builder, pointer, offset, INT_VECTOR), align=4)
    return builder.sitofp(integers, VECTOR)


@instruction(types.void, floats, index, vector)
def store(builder: IRBuilder, pointer: Value, offset: Value, value: Value) -> None:
    """Write 16 floats."""
    builder.store(value, emit_address(builder, pointer, offset), align=4)


@instruction(vector, vector, vector, vector, vector)
def if_less(builder: IRBuilder, left: Value, right: Value, then: Value, otherwise: Value) -> Value:
    """Choose, lane by lane, `then` where left < right."""
    return builder.select(builder.fcmp_ordered("<", left, right), then, otherwise)


@inlined
def smaller(first: Lanes, second: Lanes) -> Lanes:
    """Take each lane's smaller number."""
    return if_less(first, second, first, second)


@inlined
def larger(first: Lanes, second: Lanes) -> Lanes:
    """Take each lane's larger number."""
    return if_less(second, first, first, second)


@instruction(vector, vector)
def magnitude(builder: IRBuilder, value: Value) -> Value:
    """Take each lane's absolute value."""
    return call_llvm(builder, "llvm.fabs.v16f32", VECTOR, value)


@instruction(vector, vector)
def root(builder: IRBuilder, value: Value) -> Value:
    """Take each lane's square root."""
    return call_llvm(builder, "llvm.sqrt.v16f32", VECTOR, value)


@instruction(types.float32, vector)
def total(builder: IRBuilder, value: Value) -> Value:
    """Add up the lanes."""
    name = "llvm.vector.reduce.fadd.v16f32"
    return call_llvm(builder, name, FLOAT, FLOAT(-0.0), value, fastmath=("reassoc",))


@instruction(vector, vector, vector, vector, vector)
def four_totals(builder: IRBuilder, *rows: Value) -> Value:
    """Return the totals of four vectors, again and again along the lanes."""
    sums = functools.reduce(builder.fadd, emit_transposed_fours(builder, list(rows)))
    for step in 8, 4:
        sums = builder.fadd(
            sums, emit_shuffle(builder, sums, sums, (n ^ step for n in range(LANES)))
        )
    return sums


def _emit_nonzero_bits(builder: IRBuilder, integers: Value) -> Value:
    lanes = builder.icmp_unsigned("!=", integers, ir.Constant(INT_VECTOR, None))
    return builder.zext(builder.bitcast(lanes, ir.IntType(LANES)), cgutils.intp_t)


@instruction(index, vector)
def nonzero_bits(builder: IRBuilder, value: Value) -> Value:
    """Return an integer whose bit i says whether lane i has any bit set."""
    return _emit_nonzero_bits(builder, builder.bitcast(value, INT_VECTOR))


@instruction(index, index)
def lowest_bit(builder: IRBuilder, bits: Value) -> Value:
    """Return the place of the lowest bit that is set. One must be."""
    return builder.cttz(bits, cgutils.true_bit)


@instruction(index, ints, index, types.int32)
def which_have(builder: IRBuilder, masks: Value, offset: Value, bits: Value) -> Value:
    """Return an integer whose bit i says whether mask i of 16 has any of `bits`."""
    masks = builder.load(emit_address(builder, masks, offset, INT_VECTOR), align=4)
    return _emit_nonzero_bits(builder, builder.and_(masks, emit_splat(builder, bits)))


@intrinsic
def address_of(typing_context: object, pointer: types.Type) -> object:
    """Turn a pointer into an integer that an array can hold."""
    return index(pointer), lambda _, builder, __, values: builder.ptrtoint(
        values[0], cgutils.intp_t
    )


@instruction(index, types.boolean, index, index)
def choose(builder: IRBuilder, condition: Value, then: Value, otherwise: Value) -> Value:
    """Choose with no branch, for a condition that the CPU could not predict."""
    choice = builder.select(condition, then, otherwise)
    choice.set_metadata("unpredictable", builder.module.add_metadata([]))
    return choice


@instruction(types.void, index)
def _prefetch_line(builder: IRBuilder, address: Value) -> None:
    # For writing, or on many cores each line would be asked for twice.
    pointer = builder.inttoptr(address, FLOAT.as_pointer())
    call_llvm(builder, "llvm.prefetch.p0", ir.VoidType(), pointer, INT(1), INT(3), INT(1))


@inlined
def prefetch(address: int, size: int) -> None:
    """Start to fetch `size` bytes."""
    # As many steps wherever they start in a line, so that the CPU foresees the loop's end.
    for offset in range(0, size, _CACHE_LINE):
        _prefetch_line(address + offset)
    _prefetch_line(address + size - 1)


@instruction(index, indices, index)
def fetch_and_add(builder: IRBuilder, counter: Value, amount: Value) -> Value:
    """Add to a counter that threads share, and return what it held."""
    return builder.atomic_rmw("add", counter, amount, "monotonic")


def _define_operator(python_operator: object, llvm_name: str) -> None:
    @instruction(vector, vector, vector)
    def apply(builder: IRBuilder, left: Value, right: Value) -> Value:
        # "contract" lets a * b + c become one fused multiply-add.
        return getattr(builder, llvm_name)(left, right, flags=("contract",))

    @overload(python_operator, jit_options={"forceinline": True, **HELPER_OPTIONS})
    def for_vectors(left: Lanes, right: Lanes) -> object:  # numba wants the same annotations
        def implement(left: Lanes, right: Lanes) -> Lanes:
            return apply(left, right)

        return implement if left == right == vector else None


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")
