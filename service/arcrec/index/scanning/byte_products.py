"""The one step that differs between CPUs: 64 products of bytes, summed four at a time.

Codes lie in 0..127 and query bytes in -127..127. Such a code reads the same signed (NEON) and
unsigned (x86). AVX2 sums in 16 bits over a span of groups, which saves a third of its
multiplications, and the query is scaled so that those sums fit. So every form gives the same
integers from the same layout.
"""

from collections.abc import Callable
from functools import reduce
from typing import Any

from llvmlite import ir

from arcrec.lanes import INT32, LANES, call, instruction, pick, read, repeat

GROUP = 4  # coordinates of one item that sit side by side
GROUP_BYTES = GROUP * LANES

SPAN = LANES // GROUP  # groups
HEAVIEST_HALF = 32767 // 127  # the limit of `heaviest_half` for a query's bytes

Pairs = list[tuple[Any, Any]]  # codes and query bytes, for each group
Form = Callable[[Any, Any, Pairs], Any]


def _dot(name: str) -> Form:
    def form(builder: Any, sums: Any, pairs: Pairs) -> Any:
        for codes, query in pairs:
            sums = call(builder, name, sums.type, sums, codes, query)
        return sums

    return form


def _avx2(builder: Any, sums: Any, pairs: Pairs) -> Any:
    shorts = ir.VectorType(ir.IntType(16), 16)
    twos = (call(builder, "llvm.x86.avx2.pmadd.ub.sw", shorts, *pair) for pair in pairs)
    halves = reduce(builder.add, twos)
    wholes = call(builder, "llvm.x86.avx2.pmadd.wd", sums.type, halves, shorts([1] * 16))
    return builder.add(sums, wholes)


def _portable(builder: Any, sums: Any, pairs: Pairs) -> Any:
    for codes, query in pairs:
        count = codes.type.count
        shorts = ir.VectorType(ir.IntType(16), count)
        products = builder.mul(builder.sext(codes, shorts), builder.sext(query, shorts))
        products = builder.sext(products, ir.VectorType(INT32, count))
        for _ in range(2):
            count = products.type.count
            products = builder.add(
                pick(builder, products, products, range(0, count, 2)),
                pick(builder, products, products, range(1, count, 2)),
            )
        sums = builder.add(sums, products)
    return sums


def choose_form(triple: str, features: str) -> tuple[Form, int]:
    """The best form for an LLVM target, and how many sums it updates at once."""
    present = set(features.split(","))
    if "+avx512vnni" in present:
        return _dot("llvm.x86.avx512.vpdpbusd.512"), 16
    if "+avxvnni" in present:
        return _dot("llvm.x86.avx512.vpdpbusd.256"), 8
    if "+avx2" in present:
        return _avx2, 8
    if "+dotprod" in present or triple.startswith("arm64-apple"):
        return _dot("llvm.aarch64.neon.sdot.v4i32.v16i8"), 4
    return _portable, 4


def emit_products(builder: Any, form: tuple[Form, int], sums: Any, groups: Pairs) -> Any:
    """Emits `sums` (16 x int32) plus, for each group, a lane's four codes times a word's bytes."""
    step, width = form
    pairs = [(codes, builder.bitcast(repeat(builder, word), codes.type)) for codes, word in groups]
    parts = []
    for start in range(0, LANES, width):
        lanes = range(start, start + width)
        own = range(GROUP * lanes.start, GROUP * lanes.stop)
        theirs = [(pick(builder, c, c, own), pick(builder, q, q, own)) for c, q in pairs]
        parts.append(step(builder, pick(builder, sums, sums, lanes), theirs))
    while len(parts) > 1:
        joined = range(2 * parts[0].type.count)
        parts = [pick(builder, *pair, joined) for pair in zip(parts[::2], parts[1::2], strict=True)]
    return parts[0]


def _adder(groups: int) -> Any:
    @instruction(lambda sums, codes, position, query, coordinate: sums)
    def add_products(
        context: Any, builder: Any, sums: Any, codes: Any, position: Any, query: Any, start: Any
    ) -> Any:
        """Adds to `sums` the products of groups of `codes` with four bytes of `query` each."""
        triple, _, features = context.codegen().magic_tuple()
        codes, query = builder.gep(codes, [position]), builder.gep(query, [start])
        kind = ir.VectorType(ir.IntType(8), GROUP_BYTES)
        read_groups = [
            (
                read(builder, codes, INT32(group * GROUP_BYTES), kind),
                read(builder, query, INT32(group * GROUP), INT32),
            )
            for group in range(groups)
        ]
        return emit_products(builder, choose_form(triple, features), sums, read_groups)

    return add_products


add_group, add_span = _adder(1), _adder(SPAN)


@instruction(lambda doubles: doubles.dtype)
def heaviest_half(context: Any, builder: Any, doubles: Any) -> Any:
    """Over a span, the sum of each group's first two numbers or of its last two: the greater."""
    halves = [
        reduce(
            builder.fadd,
            (
                builder.extract_element(doubles, INT32(n))
                for n in range(LANES)
                if n // 2 % 2 == half
            ),
        )
        for half in (0, 1)
    ]
    return builder.select(builder.fcmp_ordered(">", *halves), *halves)
