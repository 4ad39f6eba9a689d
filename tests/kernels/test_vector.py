import llvmlite.binding as llvm
import numba
import numpy as np
import pytest

from plsakit.kernels import tables
from plsakit.kernels.factors import raise_to
from plsakit.kernels.steps import gather
from plsakit.kernels.vector import exp2, load, log2, store


@numba.njit
def both(x, logs, powers):
    for at in range(0, len(x), 8):
        store(logs, at, log2(load(x, at)))
        store(powers, at, exp2(load(logs, at)))


def test_logarithms_and_exponentials_match_float64():
    x = (10.0 ** np.random.default_rng(0).uniform(-30, 30, 8000)).astype(np.float32)
    logs, powers = np.empty_like(x), np.empty_like(x)
    both(x, logs, powers)
    np.testing.assert_allclose(logs, np.log2(x, dtype=np.float64), rtol=1.2e-7, atol=3e-7)
    np.testing.assert_allclose(powers, np.exp2(logs, dtype=np.float64), rtol=3e-7)


@pytest.mark.parametrize("exponent", [0.01, 0.7, 1.0])
def test_powers_match_float64(exponent):
    values = 10.0 ** np.random.default_rng(1).uniform(-20, 12, (50, 16))
    table = tables.as_table(values)
    raise_to(table, exponent)
    np.testing.assert_allclose(table, values**exponent, rtol=1e-5)


@pytest.mark.parametrize(("triple", "instruction"), [("aarch64-linux-gnu", "fmla"), ("x86_64-linux-gnu", "mulps")])
def test_the_inner_loop_compiles_to_vector_code_on_baseline_processors(triple, instruction):
    table, row = tables.zeros(2, 8), np.ones(1, np.float32)
    caller = numba.njit(gather.py_func, error_model="numpy")
    caller(table, np.zeros(1, np.int32), row, 0, 1, table)
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    module = llvm.parse_assembly(caller.inspect_llvm(caller.signatures[0]))
    for function in module.functions:
        if not function.is_declaration and (function.name.startswith("NRT_") or "llvm.x86" in str(function)):
            function.linkage = "available_externally"  # Numba's reference counting, made for this machine
    module.triple, module.data_layout = triple, ""
    assert instruction in llvm.Target.from_triple(triple).create_target_machine().emit_assembly(module)
