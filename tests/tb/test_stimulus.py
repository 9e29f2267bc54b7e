"""The random kernels are repeatable, fault only on request, and reach what they are meant to."""

from dataclasses import replace
from functools import partial
from itertools import cycle, pairwise, product
from math import prod

import numpy as np
import pytest

from veclane.isa.arithmetic import CAST_TYPES, Operation, Reduce
from veclane.isa.command import CmpMode, Dialect, Form
from veclane.isa.config import Config
from veclane.isa.faults import Fault
from veclane.isa.fit import require_fit
from veclane.isa.ops import Opcode, Source, Unit
from veclane.isa.types import DType
from veclane.kernel import Kernel, lower
from veclane.model import Machine, execute
from veclane.tb.stimulus import OPS, Rng, random_kernel
from veclane.tb.stimulus.placement import Placement, first_outside

INDEXED = [opcode for opcode in Opcode if opcode.is_indexed]
INTEGERS = [dtype for dtype in DType if dtype.is_integer]


@pytest.fixture(scope="module")
def commands():
    draw = partial(random_kernel, ub_bytes=16384, commands=50, arithmetic=True)
    kernels = map(draw, range(70))
    return [command for kernel in kernels for command in lower(kernel).commands]


def seen(commands, opcode, *fields):
    heads = (command.head for command in commands if command.head.opcode is opcode)
    return {tuple(getattr(head, field) for field in fields) for head in heads}


def test_a_seed_names_one_kernel():
    first, again, other = (lower(random_kernel(seed, ub_bytes=4096)) for seed in (1, 1, 2))
    assert (first.commands, first.image.ub) == (again.commands, again.image.ub)
    assert first.image.gm.pages == again.image.gm.pages
    assert first.commands != other.commands


@pytest.mark.parametrize("faults", [False, True])
@pytest.mark.parametrize("ub_bytes", [1024, 262144])
def test_kernels_fit_and_fault_only_on_request(ub_bytes, faults):
    config = Config(ub_bytes=ub_bytes, address_bits=24)
    for seed in range(12):
        kernel = random_kernel(seed, ub_bytes=ub_bytes, faults=faults, arithmetic=True)
        require_fit(lower(kernel), config)
        _, fault = execute(lower(kernel), config)
        assert (fault and fault.cause) in (
            (Fault.GM_RANGE, Fault.INDEX_RANGE) if faults else [None]
        )


@pytest.mark.parametrize("op", OPS)
def test_ops_restricts_what_is_drawn(op):
    program = lower(random_kernel(0, ub_bytes=4096, commands=9, ops=[op], arithmetic=True))
    assert len(program.commands) == 9
    assert {origin.op for origin in program.origins} - {"reset_mask"} == {op}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"ops": ["gather"]}, "unknown op 'gather'"),
        ({"ops": []}, "at least one op"),
        ({"ops": ["cast"]}, "cast needs arithmetic=True"),
        ({"commands": 0}, "at least one command"),
        ({"ops": ["load"], "faults": True}, "needs an indexed op"),
        ({"ub_bytes": 512}, "ub_bytes=512 must be at least 1024"),
    ],
)
def test_impossible_requests_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        random_kernel(0, **{"ub_bytes": 4096, **arguments})


@pytest.mark.parametrize("opcode", [op for op in Opcode if op.operands], ids=lambda op: op.name)
def test_every_op_meets_every_type(commands, opcode):
    assert seen(commands, opcode, "dtype") == set(product(opcode.op.types))


def test_every_operation_and_reduction_is_drawn(commands):
    assert seen(commands, Opcode.ELEMENTWISE, "operation") == set(product(Operation))
    assert seen(commands, Opcode.CAST, "aux_dtype") == set(product(CAST_TYPES))
    for opcode in Opcode.SCATTER, Opcode.INDEX_PUT:
        assert seen(commands, opcode, "reduce") == set(product(Reduce))


def test_compares_meets_every_form_mode_and_kind_of_source(commands):
    kinds = {pair for pair in product(Source, Source) if Source.TENSOR in pair}
    assert seen(commands, Opcode.COMPARES, "form", "mode") == set(product(Form, CmpMode))
    assert seen(commands, Opcode.COMPARES, "src0_kind", "src1_kind") == kinds


@pytest.mark.parametrize("opcode", INDEXED, ids=lambda op: op.name)
def test_indexed_ops_meet_every_kind_of_tile(commands, opcode):
    assert seen(commands, opcode, "aux_dtype", "dialect") == set(product(INTEGERS, Dialect))
    assert seen(commands, opcode, "rank") == set(product(range(1, 6)))
    assert seen(commands, opcode, "dim") == set(product(range(5)))

    tiles = [command.axes for command in commands if command.head.opcode is opcode]
    assert {max(-1, min(2, axes[-1].stride)) for axes in tiles} == {-1, 0, 1, 2}
    assert any(axis.start < 0 for axes in tiles for axis in axes)
    assert any(0 < axis.end - axis.start < axis.size for axes in tiles for axis in axes)
    assert 0 < sum(prod(axis.size for axis in axes) == 0 for axes in tiles) < len(tiles) / 10


def single_commands(seeds, faults):
    """Each indexed op in turn, with a golden model that is about to run it."""
    config = Config(ub_bytes=2048, address_bits=24)
    for seed, opcode in zip(range(seeds), cycle(INDEXED)):
        ops = [opcode.op.method]
        program = lower(random_kernel(seed, ub_bytes=2048, commands=1, ops=ops, faults=faults))
        yield *program.commands, Machine(program.image, config)


def test_a_bad_index_is_injected_in_every_type_dialect_and_lane():
    kinds, lanes, orders = set(), set(), set()
    for command, model in single_commands(240, faults=True):
        head, fault = command.head, model.step(command)
        if fault.cause is Fault.INDEX_RANGE:
            kinds.add((head.aux_dtype, head.dialect))
            lanes.add(fault.address % 8)
        anywhere = replace(command.body, allocation_start=0, allocation_end=2**24 - 1)
        has_bad_index = model.step(replace(command, body=anywhere))
        if has_bad_index and model.step(replace(command, head=replace(head, check_index=0))):
            orders.add((head.opcode, fault.cause))
    assert kinds == set(product(INTEGERS, Dialect))
    assert lanes == set(range(8))
    assert orders == set(product(INDEXED, [Fault.GM_RANGE, Fault.INDEX_RANGE]))


def test_checked_commands_pass_although_inactive_indices_are_out_of_bounds():
    passed = set()
    for command, model in single_commands(160, faults=False):
        whole = tuple(replace(axis, end=axis.start + axis.size) for axis in command.axes)
        fault = model.step(replace(command, axes=whole))
        if fault and fault.cause is Fault.INDEX_RANGE and not model.step(command):
            passed.add(command.head.opcode)
    assert passed == set(INDEXED)


def test_a_true_bool_is_not_always_1():
    rng = Rng(0)
    values = np.concatenate([rng.values(64, np.dtype(bool)) for _ in range(20)]).view(np.uint8)
    assert {0, 1, 0x80, 0xFF} < set(values.tolist())


def test_neighbouring_commands_depend_on_each_other_across_units(commands):
    def reads(head):
        return {head.src0, head.src1, head.aux} - {0}

    def writes(head):
        return set() if head.opcode.unit is Unit.WRITER else {head.dst} - {0}

    hazards = set()
    for first, second in pairwise(commands):
        a, b = first.head, second.head
        units = a.opcode.unit, b.opcode.unit
        shared = {
            "RAW": writes(a) & reads(b),
            "WAR": reads(a) & writes(b),
            "WAW": writes(a) & writes(b),
            "GM": Unit.VECTOR not in units and first.body.pointer == second.body.pointer,
        }
        hazards |= {(kind, *units) for kind in shared if shared[kind]}

    ub_writers, gm_users = [Unit.VECTOR, Unit.READER], [Unit.READER, Unit.WRITER]
    assert hazards == {
        *product(["RAW"], ub_writers, Unit),
        *product(["WAR"], Unit, ub_writers),
        *product(["WAW"], ub_writers, ub_writers),
        *product(["GM"], gm_users, gm_users),
    }


@pytest.mark.parametrize("table_bytes", [4096, 1 << 36])
@pytest.mark.parametrize("stride", [3, -3])
def test_the_first_outside_index_is_the_least_that_faults(table_bytes, stride):
    def fault_at(steps_short):
        k = Kernel(strict=False)
        table = k.gm(np.broadcast_to(np.float32(0), table_bytes // 4))[100:101]
        placement, steps = first_outside(Placement(table, (stride,)), [0], 0)
        index = k.ub(np.array([steps - steps_short], np.int32))
        k.gather_out_to_ub(table, index, steps + 1, 0, src_stride=placement.strides)
        _, fault = execute(lower(k), Config())
        return fault and fault.cause

    assert (fault_at(0), fault_at(1)) == (Fault.GM_RANGE, None)


def test_a_kernel_that_outgrows_its_address_bits_has_no_fault_on_a_larger_lane():
    program = lower(random_kernel(180, ub_bytes=16384, address_bits=24, commands=50))
    assert program.gm_end > 1 << 24
    assert execute(program, Config.preset("tiny"))[1] is None
