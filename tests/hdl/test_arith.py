"""The arithmetic blocks under Icarus, with stalls and with the types changing in every cycle."""

from collections import defaultdict
from itertools import product

import numpy as np
import pytest

from veclane.hdl.arith.caster import Caster
from veclane.isa.arithmetic import CAST_TYPES, Operation
from veclane.isa.types import DType
from veclane.model.arithmetic import convert, operate
from veclane.tb.fpu import checks
from veclane.tb.fpu.__main__ import main
from veclane.tb.fpu.operands import pairs
from veclane.tb.fpu.simulate import simulate


def shuffled_results(block, cases):
    """For each case of two arrays of words and their controls, the block's results."""
    rng = np.random.default_rng(0)
    a, b = (np.concatenate([case[side] for case in cases]) for side in (0, 1))
    owner = np.repeat(np.arange(len(cases)), [len(case[0]) for case in cases])
    # A stalled cycle has some other word at the inputs.
    order = rng.permutation(len(a) + len(a) // 8)
    enable, order = order < len(a), order % len(a)
    controls = {name: np.array([c[2][name] for c in cases])[owner[order]] for name in cases[0][2]}
    results = np.empty_like(a)
    results[order[enable]] = simulate(
        block, a[order], b[order], backend="icarus", enable=enable, **controls
    )
    return [results[owner == n] for n in range(len(cases))]


OPERATIONS = defaultdict(list)
for operation in checks.OPERATIONS:
    for dtype in operation.types:
        OPERATIONS[checks.block_for(operation, dtype)[0]].append((operation, dtype))


@pytest.mark.parametrize("block", OPERATIONS, ids=lambda block: block.__name__)
def test_each_operation_and_type(block):
    rng, asked = np.random.default_rng(1), OPERATIONS[block]
    operands = [pairs(rng, dtype, 512 if dtype.is_float else 128) for _, dtype in asked]
    cases = [
        (a.view("u8"), b.view("u8"), checks.block_for(*each)[1])
        for each, (a, b) in zip(asked, operands, strict=True)
    ]
    for each, sides, words in zip(asked, operands, shuffled_results(block, cases), strict=True):
        checks.require_same(str(each), words, operate(*each, *sides), *sides)


def test_each_cast():
    rng, types = np.random.default_rng(2), [*product(CAST_TYPES, repeat=2)]
    operands = [pairs(rng, source, 32 if source.is_float else 16)[0] for source, _ in types]
    cases = [
        (words := checks.cast_inputs(*each, bits), words, {"source": each[0], "target": each[1]})
        for each, bits in zip(types, operands, strict=True)
    ]
    for each, bits, words in zip(types, operands, shuffled_results(Caster, cases), strict=True):
        actual = checks.cast_outputs(*each, words)
        checks.require_same(str(each), actual, convert(bits, *each), bits)


@pytest.mark.parametrize("function", [np.add, np.multiply])
def test_the_operands_reach_the_hard_cases_of_float32(function):
    with np.errstate(all="ignore"):
        a, b = (side.view("f4") for side in pairs(np.random.default_rng(0), DType.FLOAT32, 8192))
        exact, rounded = function(a, b, dtype="f8"), function(a, b)
        is_finite, error = np.isfinite(a) & np.isfinite(b), abs(exact - rounded)
        is_subnormal = (rounded != 0) & (abs(rounded) < np.finfo("f4").tiny)
        hard = {
            "tie": np.isfinite(rounded) & (2 * error == abs(np.spacing(rounded))),
            "subnormal": is_subnormal & ((error > 0) | (function is np.add)),
            "overflow": is_finite & np.isinf(rounded),
            "cancellation": (rounded != 0) & (abs(rounded) < abs(a) / 2**16),
        }
    assert min(np.count_nonzero(cases) for cases in hard.values()) >= 20


def test_a_wrong_result_is_named():
    with pytest.raises(checks.Mismatch, match="0x3 gave 0x5, not 0x6, in element 1; 1 of 2"):
        checks.require_same("", np.uint8([4, 5]), np.uint8([4, 6]), [2, 3])


@pytest.mark.slow
def test_a_share_of_the_sign_off_passes_and_can_fail(capsys):
    main(["--share", "128"])
    assert "mul float32, against SoftFloat: 1,048,576 cases agree" in capsys.readouterr().out
    operands = pairs(np.random.default_rng(0), DType.FLOAT16, 64)
    with pytest.raises(checks.Mismatch):
        checks.check_operation(Operation.ADD, DType.FLOAT16, *operands, lambda *given: given[-1])
