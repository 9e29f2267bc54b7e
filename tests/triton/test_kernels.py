"""Kernels as programs: control flow, arguments, tuning, and what is refused."""

import inspect
from collections import namedtuple

import numpy as np
import pytest

import veclane.triton as triton
import veclane.triton.language as tl
from veclane.sim import Config

pytestmark = pytest.mark.usefixtures("lane")

TINY = Config.preset("tiny")
SCALE = tl.constexpr(3)


def line_of(kernel, text):
    lines, first = inspect.getsourcelines(kernel.fn)
    return first + next(n for n, line in enumerate(lines) if text in line)


@triton.jit
def scaled(x, by: tl.constexpr = SCALE):
    return x * by, by


def test_loops_branches_and_calls(lane):
    limit = 2

    @triton.jit
    def kernel(starts, values, out, unused, BLOCK: tl.constexpr):
        row = tl.program_id(0)
        start, end = tl.load(starts + row), tl.load(starts + row + 1)
        if start == end or (unused is not None and unused.missing):
            return
        total = tl.zeros([BLOCK], tl.int32)
        while start < end:
            i = start + tl.arange(0, BLOCK)
            total += scaled(tl.load(values + i, mask=i < end and not (i ^ limit) < 1))[0]
            start += BLOCK.value
        tl.store(out + row, tl.sum(total) if row < 2 else -tl.sum(total))

    starts, out = np.int32([0, 7, 7, 9]), np.full(3, 99, np.int32)
    kernel[(3,)](starts, np.arange(9, dtype=np.int32), out, None, BLOCK=4, num_warps=8)
    assert out.tolist() == [57, 99, -45]
    assert (lane.launches[0].kernel, lane.launches[0].scalar_loads) == ("kernel", 8)


def test_programs_run_in_the_order_of_the_grid():
    @triton.jit
    def kernel(log, sizes):
        number = tl.program_id(0) + 10 * tl.program_id(1) + 100 * tl.program_id(2)
        tl.store(log + 1 + tl.atomic_add(log, 1), number + sizes[0] * tl.num_programs(1))

    kernel[lambda meta: meta["sizes"]](log := np.zeros(9, np.int32), (2, 2, 2))
    assert (log[1:] - 4).tolist() == [0, 1, 10, 11, 100, 101, 110, 111]


def test_a_named_tuple_keeps_its_names():
    @triton.jit
    def kernel(cell):
        tl.store(cell.place, cell.value)

    kernel[(1,)](namedtuple("Cell", "place value")(out := np.zeros(1, np.int32), 5))
    assert out.tolist() == [5]


def test_autotune_picks_a_configuration_that_fits_and_runs_it_once(lane):
    configs = [triton.Config({"BLOCK": block}, num_warps=2) for block in (1, 1 << 18, 64)]

    @triton.autotune(configs, key=["n"])
    @triton.heuristics({"EVEN": lambda args: args["n"] % args["BLOCK"] == 0})
    @triton.jit
    def increment(x, n, BLOCK: tl.constexpr, EVEN: tl.constexpr):
        i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
        mask = None if EVEN else i < n
        tl.store(x + i, tl.load(x + i, mask) + tl.sum(i * 0) + 1, mask)

    x = np.zeros(20, np.float32)
    increment[lambda meta: (triton.cdiv(20, meta["BLOCK"]),)](x, 20)
    assert x.tolist() == [1] * 20
    assert (increment.best_config, len(lane.launches)) == (configs[2], 1)


@triton.jit
def calls(x, function: tl.constexpr, N: tl.constexpr = 8):
    tl.store(x + tl.arange(0, N), function(tl.load(x + tl.arange(0, N))))


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda x: tl.exp(x), "tl.exp of a block is not supported"),
        (lambda x: tl.dot(x, x), "tl.dot is not supported"),
        (lambda x: x.cumsum(0), "tl.cumsum is not supported"),
        (lambda x: tl.sort(x), "tl.sort is not supported"),
        (lambda x: x / x, "float division"),
        (lambda x: x / 3, "float division"),
        (lambda x: x.to(tl.float8e5), "fp8e5 is not supported"),
        (lambda x: x.to(tl.float64), "needs cast on float64"),
        (lambda x: x.to(tl.float16, "rtz"), "'rtz' is not supported"),
        (lambda x: tl.extra.libdevice.tanh(x), "tanh is not supported"),
        (lambda x: tl.next_years_op(x), "triton.language.next_years_op is not supported"),
        (lambda x: tl.device_print("x", x), "printing a block"),
    ],
)
def test_what_the_lane_lacks_is_refused_at_its_line(function, cause, lane):
    x = np.ones(8, np.float32)
    with pytest.raises(triton.Unsupported, match=cause) as caught:
        calls[(1,)](x, function)
    assert str(caught.value).startswith(f"{__file__}:{function.__code__.co_firstlineno}: ")
    assert (x.tolist(), lane.launches) == ([1] * 8, [])


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda x: x + tl.arange(0, 4), r"shapes \(8,\) and \(4,\) do not broadcast"),
        (lambda x: x[3], "takes only None and ':'"),
        (lambda x: 1 if x > 0 else 0, "a condition must be a scalar"),
        (lambda x: x & 1, "& takes integers, not fp32"),
        (lambda x: tl.load(x), "tl.load takes a pointer, not a block of fp32"),
        (lambda x: tl.arange(0, 1 << 21), "from 1 to 1,048,576 elements"),
        (lambda x: x.to(tl.int8) + 300, "300 is out of range for int8"),
        (lambda x: tl.num_programs(0) // 0, "division by zero"),
        (lambda x: tl.static_assert(x.dtype.is_int(), "ints only"), "AssertionError: ints only"),
    ],
)
def test_a_mistake_is_an_error_at_its_line(function, cause):
    with pytest.raises(triton.ProgramError, match=cause) as caught:
        calls[(1,)](np.ones(8, np.float32), function)
    assert caught.value.origin.line == function.__code__.co_firstlineno


def test_a_lane_without_arithmetic_selects_but_does_not_add():
    @triton.jit
    def kernel(x, ADD: tl.constexpr):
        i = tl.arange(0, 8)
        value = tl.load(x + i)
        tl.store(x + i, tl.where((value > 1) & (i < 6) | (i == 0), -1.0, value), ~(value == 3))
        if ADD:
            tl.store(x + i, value + 1)

    x = np.arange(8, dtype=np.float32)
    with triton.device(config=TINY):
        kernel[(1,)](x, False)
        assert x.tolist() == [-1, 1, -1, 3, -1, -1, 6, 7]
        with pytest.raises(triton.Unsupported, match=r"\+ needs add, .*arithmetic=False") as caught:
            kernel[(1,)](x, True)
    assert caught.value.origin.line == line_of(kernel, "value + 1")


def test_a_block_larger_than_ub_is_refused():
    with pytest.raises(triton.Unsupported, match="need 262,144 bytes of UB"):
        calls[(1,)](np.ones(65536, np.float32), lambda x: x, 65536)


@pytest.mark.parametrize(
    ("grid", "arguments", "error", "cause"),
    [
        (4, (np.ones(8), abs), ValueError, "a grid is a tuple"),
        ((-1,), (np.ones(8), abs), ValueError, "a grid is a tuple"),
        ((2000, 2000), (np.ones(8), abs), triton.Unsupported, "at most 1,000,000 programs"),
        ((1,), (np.ones(8),), TypeError, "launch of calls: missing .* 'function'"),
        ((1,), ([1.0], abs), TypeError, "x is a list"),
        ((1,), (np.ones(8, complex), abs), triton.Unsupported, "x, of complex128, is not"),
    ],
)
def test_a_bad_launch(grid, arguments, error, cause):
    with pytest.raises(error, match=cause):
        calls[grid](*arguments)


def test_the_language_works_only_inside_a_launch():
    with pytest.raises(RuntimeError, match="launch scaled over a grid"):
        scaled(1)
    with pytest.raises(RuntimeError, match="only inside a kernel"):
        tl.arange(0, 4)


def test_a_device_inside_another_starts_from_its_arguments(lane):
    with triton.device(config=TINY) as inner:
        calls[(1,)](np.ones(8), lambda x: x)
    assert (inner.backend, inner.config) == (lane.backend, TINY)
    assert len(inner.launches) == 1
    assert inner.launches == lane.launches
