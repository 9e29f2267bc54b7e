"""The ``inputs`` lines of a diagnosis, held against the golden model for each row of the table."""

import re
from dataclasses import replace

import numpy as np
import pytest

from veclane.isa.command import Command, Head, VectorBody
from veclane.isa.ops import EITHER, Domain, Op, Opcode, Operand, Role, Slot, Source
from veclane.isa.program import Image, Origin, Program, TensorInfo
from veclane.isa.sparse import SparseMemory
from veclane.isa.types import DType
from veclane.kernel import Kernel, lower
from veclane.model import Machine
from veclane.model.machine import GOLDEN
from veclane.sim import Config
from veclane.sim.diagnose.elements import describe_inputs, element_at
from veclane.sim.diagnose.reference import model_steps, read_bytes
from veclane.tb.stimulus import random_kernel

CONFIG = replace(Config.preset("tiny"), arithmetic=True)
OPERAND = r"(\w+) (?:is \S+ \(|has )"


def kernel_of(opcode, **options):
    ops = [opcode.op.method]
    return random_kernel(ub_bytes=CONFIG.ub_bytes, ops=ops, arithmetic=True, **options)


def decides_placement(access, step):
    """Indices, and the bits of an op that counts its results, act on other elements too."""
    role = access.operand.role
    is_index = role in (Role.ELEMENT_INDEX, Role.SLICE_INDEX)
    return is_index or (role is Role.BITS and Slot.COUNT in step.operands)


def rerun_on_garbage(step, state, lines, rng):
    """The model's state after a command, from garbage in all that the lines do not name."""
    ub = rng.integers(0, 256, CONFIG.ub_bytes, np.uint8)
    kept = [access.place for access in step.sources if decides_placement(access, step)]
    gm, size = SparseMemory(), step.command.head.dtype.itemsize
    for name, at in re.findall(OPERAND + r".* UB byte (\w+)", "\n".join(lines)):
        [access] = (each for each in step.sources if each.operand.name == name)
        kept.append(range(int(at, 16), int(at, 16) + access.dtype.itemsize))
    for at in re.findall(r"GM byte (\w+)", "\n".join(lines)):
        addresses = int(at, 16) + np.arange(size, dtype=np.uint64)
        gm.write(int(at, 16), state.gm.read(addresses, np.dtype(np.uint8)))
        if step.command.head.reduction:
            gm.write(int(at, 16), step.old_values[np.argmax(step.written == addresses[0]) :][:size])
    for place in kept:
        ub[place.start : place.stop] = step.ub.bytes[place.start : place.stop]
    machine = Machine(Image(ub.tobytes(), gm), CONFIG)
    machine.state.mask = step.mask
    assert machine.step(step.command) is None
    return machine.state


@pytest.mark.parametrize("opcode", [op for op in Opcode if op.operands], ids=lambda op: op.name)
def test_the_inputs_that_are_named_are_enough_to_compute_the_element(opcode):
    rng, named = np.random.default_rng(0), set()
    kernel = kernel_of(opcode, seed=1, commands=30)
    program = replace(lower(kernel), tensors=())
    for step, state in model_steps(program, CONFIG):
        count = step.operands[Slot.COUNT].place if Slot.COUNT in step.operands else range(0)
        results = [at for at in step.written.tolist() if at not in count]
        if step.command.head.opcode is not opcode or not results:
            continue
        for address in rng.choice(results, (4, 1)):
            bit = 1 << int(rng.integers(8))
            lines = describe_inputs(program, step, int(address[0]), bit)
            if re.fullmatch(r"and \d+ more", lines[-1]):
                continue
            again = rerun_on_garbage(step, state, lines, rng)
            one, other = (read_bytes(each, step.unit, address)[0] for each in (state, again))
            assert one & bit == other & bit, lines
            named |= set(re.findall(OPERAND, "\n".join(lines)))
    sources = {each.name for slot, each in opcode.operands.items() if not slot.is_written}
    # A load of a kernel has no inactive element, and compress names the element that its bits pick.
    assert named == sources - {Opcode.LOAD: {"other"}, Opcode.COMPRESS: {"bits"}}.get(opcode, set())


@pytest.mark.parametrize("opcode", Opcode, ids=lambda op: op.name)
def test_the_model_writes_only_the_results_that_the_table_gives(opcode):
    kernel = kernel_of(opcode, seed=2, commands=20)
    for step, state in model_steps(lower(kernel), CONFIG):
        changed = np.flatnonzero(step.ub.bytes != state.ub.bytes)
        assert np.isin(changed, [] if step.writes_gm else step.written).all()


def test_a_reduction_names_the_old_element_and_the_first_values():
    k = Kernel()
    table, values = k.gm(np.int16([7, 9])), k.ub(np.arange(20, dtype=np.int16))
    k.scatter_ub_to_out(table, values, k.ub(np.arange(20) % 2), 2, 0, reduce="add")
    [(step, _)] = model_steps(program := lower(k), Config())
    lines = describe_inputs(program, step, table.address + 2, 1)
    assert lines[0].startswith("kernel.tensors[0][1] held 9 ")
    assert (lines[1], lines[-1]) == (
        "reduce='add' combines that with 10 of the values",
        "and 2 more",
    )
    assert re.findall(r"value is (\d+)", "\n".join(lines)) == [*map(str, range(1, 16, 2))]


def test_a_new_elementwise_op_needs_only_its_row(monkeypatch):
    def add(state, head, body):
        a, b = (state.ub.tensor(word, body.count, np.int16) for word in (head.src0, head.src1))
        state.ub.tensor(head.dst, body.count, np.int16)[:] = a + b

    # An enum takes no new member, so the row borrows an opcode.
    opcode, (a, b) = Opcode.SET_MASK, (Operand(name, sources=EITHER) for name in "ab")
    row = Op(opcode, "add", Domain.COUNT, dst=Operand("sum"), src0=a, src1=b)
    monkeypatch.setattr(opcode, "op", row)
    monkeypatch.setitem(vars(opcode), "operands", {Slot.DST: row.dst, Slot.SRC0: a, Slot.SRC1: b})
    monkeypatch.setitem(GOLDEN, opcode, add)
    head = Head(opcode=opcode, dtype=DType.INT16, dst=64, src0=0, src1=32)
    image = Image(np.arange(48, dtype=np.int16).tobytes(), SparseMemory())
    program = Program((Command(head, VectorBody(count=5)),), (Origin("add", "k.py", 1),), image)
    program = replace(program, tensors=(TensorInfo("ub", 64, (5,), np.dtype(np.int16)),))

    [(step, _)] = model_steps(program, CONFIG)
    assert step.written.tolist() == list(range(64, 74))
    assert element_at(program, step, 71).name.startswith("[3] of kernel.tensors[0]")
    assert describe_inputs(program, step, 71, 1) == [
        "a is 3 (bits 0x0003), in UB byte 0x6",
        "b is 19 (bits 0x0013), in UB byte 0x26",
    ]


def test_an_index_is_that_of_the_element_or_of_its_slice():
    k = Kernel(strict=False)
    table, rows = k.gm(np.zeros((4, 2), np.int8)), k.ub(np.int8([3, 9, 1]))
    tile = k.index_select(table, rows, 0, 4, other=7)
    k.scatter_ub_to_out(table, 5, k.ub(np.int8([[0, 1], [2, 3]])), 4, 0)
    program = lower(k)
    (select, _), (scatter, _) = model_steps(program, CONFIG)
    assert select.operands[Slot.SRC1].source is Source.IMMEDIATE
    assert describe_inputs(program, select, tile.address + 5, 1) == [
        "index is 1 (bits 0x01), in kernel.tensors[1][2]",
        "it comes from kernel.tensors[0][1, 1]",
    ]
    assert describe_inputs(program, select, tile.address + 2, 1) == [
        "index is 9 (bits 0x09), in kernel.tensors[1][1]",
        "it is inactive or out of bounds, and other is 7 (bits 0x07)",
    ]
    assert describe_inputs(program, scatter, table.address + 4, 1) == [
        "value is 5 (bits 0x05)",
        "index is 2 (bits 0x02), in kernel.tensors[3][1, 0]",
    ]
