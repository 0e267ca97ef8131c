"""Every CPU's form of the byte products compiles to its instruction and gives the same sums."""

import ctypes
import os
import platform
import subprocess
import sys

import llvmlite.binding as llvm
import numpy as np
import pytest
from llvmlite import ir

from arcrec.index.scanning import byte_products
from arcrec.index.scanning.byte_products import HEAVIEST_HALF, SPAN, choose_form, emit_products

X86, ARM = "x86_64-unknown-linux-gnu", "aarch64-unknown-linux-gnu"
TARGETS = [
    (X86, "+avx2,+avx512f,+avx512vl,+avx512bw,+avx512vnni", "vpdpbusd"),
    (X86, "+avx2,+avxvnni,-avx512vnni", "{vex}\tvpdpbusd"),
    (X86, "+avx2,-avxvnni,-avx512vnni", "vpmaddubsw"),
    (X86, "", "pm"),
    (ARM, "+neon,+dotprod", "sdot"),
    (ARM, "+neon", "smull"),
    ("arm64-apple-darwin", "", "sdot"),
]


def products_module(triple, form):
    """A module with `void products(int32 sums[16], uint8 codes[4][64], int32 words[4])`."""
    sums, codes = ir.VectorType(ir.IntType(32), 16), ir.VectorType(ir.IntType(8), 64)
    module = ir.Module()
    module.triple = triple
    signature = ir.FunctionType(
        ir.VoidType(), [sums.as_pointer(), codes.as_pointer(), sums.element.as_pointer()]
    )
    function = ir.Function(module, signature, "products")
    builder = ir.IRBuilder(function.append_basic_block())
    groups = [
        [
            builder.load(builder.gep(array, [sums.element(n)]), align=1)
            for array in function.args[1:]
        ]
        for n in range(SPAN)
    ]
    before = builder.load(function.args[0], align=1)
    builder.store(emit_products(builder, form, before, groups), function.args[0], 1)
    builder.ret_void()
    parsed = llvm.parse_assembly(str(module))
    parsed.verify()
    return parsed


def machine_for(triple, features):
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    cpu = "apple-m1" if "apple" in triple else "generic"
    return llvm.Target.from_triple(triple).create_target_machine(cpu, features)


def as_documented(builder, name, result, *values):
    """Stands in for an instruction that this CPU may lack, by its definition in the manuals."""

    def widened(vector, signed):
        wide = ir.VectorType(ir.IntType(32), vector.type.count)
        return (builder.sext if signed else builder.zext)(vector, wide)

    *start, first, second = values
    signed = "sdot" in name or "pmadd.wd" in name
    products = builder.mul(widened(first, signed), widened(second, signed=True))
    count, terms = result.count, first.type.count // result.count
    sums = start[0] if start else ir.VectorType(ir.IntType(32), count)(None)
    for term in range(terms):
        part = byte_products.pick(builder, products, products, range(term, terms * count, terms))
        sums = builder.add(sums, part)
    # Wrapping where the instruction would saturate is as wrong, so it fails the test alike.
    return builder.trunc(sums, result)


@pytest.mark.parametrize(("triple", "features", "instruction"), TARGETS)
def test_each_target_compiles_to_its_instruction(triple, features, instruction):
    module = products_module(triple, choose_form(triple, features))
    assert instruction in machine_for(triple, features).emit_assembly(module)


@pytest.mark.parametrize(("triple", "features", "instruction"), TARGETS)
def test_each_form_gives_the_same_sums(triple, features, instruction, monkeypatch):
    monkeypatch.setattr(byte_products, "call", as_documented)
    host = llvm.get_process_triple()
    module = products_module(host, choose_form(triple, features))
    engine = llvm.create_mcjit_compiler(module, machine_for(host, ""))
    signature = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p)
    products = signature(engine.get_function_address("products"))
    random = np.random.default_rng(0)
    heaviest = np.array([[127] * 4, [0] * 4, [0, HEAVIEST_HALF - 254] * 2, [0] * 4])
    extremes = [(np.full((SPAN, 64), 127), sign * heaviest) for sign in (1, -1)]
    drawn = [
        (random.integers(0, 128, (SPAN, 64)), random.integers(-32, 33, (SPAN, 4)))
        for _ in range(20)
    ]
    for codes, query in extremes + drawn:
        arrays = np.arange(16, dtype=np.int32), codes.astype(np.uint8), query.astype(np.int8)
        products(*(array.ctypes.data for array in arrays))
        wanted = np.einsum("glc,gc->l", codes.reshape(SPAN, 16, 4), query)
        assert arrays[0].tolist() == (np.arange(16) + wanted).tolist()


SEARCH = """
from tests.index.models import make_model, untuned
model = make_model("cosine", items=500, dim=37, users=20)
searcher = untuned(model, "ivf", effort=0.2)
print([[part.tolist() for part in searcher.search(query, 10)] for query in model.user_vectors])
"""


def lesser_targets():
    """What numba can be told to use here, below what the CPU offers. The first is portable."""
    features = llvm.get_host_cpu_features() if platform.machine() == "x86_64" else {}
    has_vnni = features.get("avx512vnni") or features.get("avxvnni")
    return ["", *["+avx2"] * bool(has_vnni), *["+avx2,+avxvnni"] * bool(features.get("avxvnni"))]


@pytest.mark.parametrize("features", lesser_targets())
def test_a_search_answers_alike_when_numba_targets_a_lesser_cpu(features, capsys, pytestconfig):
    exec(SEARCH, {})
    target = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": features}
    printed = subprocess.check_output(
        [sys.executable, "-c", SEARCH],
        env=os.environ | target,
        cwd=pytestconfig.rootpath,
        text=True,
    )
    assert printed == capsys.readouterr().out
