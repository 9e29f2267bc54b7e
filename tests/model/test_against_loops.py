"""The model against scalar loops, on any well-formed command."""

import random
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from veclane.isa.command import Axis, CmpMode, Command, Dialect, Form, Head, MemoryBody, VectorBody
from veclane.isa.config import Config
from veclane.isa.faults import Fault
from veclane.isa.ops import Opcode, Source, Unit
from veclane.isa.program import FaultRecord, Image, Program
from veclane.isa.sparse import PAGE_BYTES, SparseMemory
from veclane.isa.types import DType
from veclane.model import execute

from .loops import Loops, Outside

pytestmark = pytest.mark.filterwarnings("error")

CONFIG = Config(ub_bytes=8192, address_bits=24)
SRC0, SRC1, AUX, DST, COUNT = 0, 2048, 4096, 6144, 8160
POINTER = 16 * PAGE_BYTES
SCALARS = [Source.IMMEDIATE, Source.ELEMENT]
INTEGERS = [dtype for dtype in DType if dtype.is_integer]
#: Bytes from which zeros, infinities, NaNs, extremes and equal elements are often spelled.
TELLING = bytes([0, 0, 0, 1, 0x7C, 0x7F, 0x80, 0xF0, 0xFF, 0xFF])

words = st.integers(0, 2**64 - 1)
choice = st.sampled_from


@st.composite
def heads(draw, opcode, kinds, dtypes=tuple(DType), **fields):
    dtype = draw(choice(dtypes))

    def word(kind, base):
        if kind is Source.IMMEDIATE:
            return int.from_bytes(bytes(draw(st.lists(choice(TELLING), min_size=8, max_size=8))))
        return base + (draw(st.integers(0, 9)) * dtype.itemsize if kind is Source.ELEMENT else 0)

    kind0, kind1 = draw(choice(kinds))
    sources = {"src0": word(kind0, SRC0), "src1": word(kind1, SRC1)}
    fields = {name: draw(strategy) for name, strategy in fields.items()}
    head = Head(opcode=opcode, dtype=dtype, src0_kind=kind0, src1_kind=kind1, dst=DST, aux=AUX)
    return replace(head, **sources, **fields)


ANY_KINDS = [(kind0, kind1) for kind0 in Source for kind1 in Source]
ONE_TENSOR = [kinds for kinds in ANY_KINDS if Source.TENSOR in kinds]
counts = st.integers(0, 70)


def vector(head, **fields):
    return st.builds(Command, head, st.builds(VectorBody, **fields))


@st.composite
def selects(draw):
    masks = choice([dtype for dtype in INTEGERS if dtype.itemsize < 8])
    count, excess, rows = (draw(st.integers(0, most)) for most in (20, 9, 4))
    body = VectorBody(count=count, pitch=count + excess, rows=rows)
    return Command(draw(heads(Opcode.SELECT, ONE_TENSOR, aux_dtype=masks)), body)


@st.composite
def tiles(draw, opcode):
    rank = draw(st.integers(1, 5))
    kinds = [kinds for kinds in ANY_KINDS if opcode.unit is Unit.WRITER or kinds[1] in SCALARS]
    fields = {"aux_dtype": choice(INTEGERS), "dialect": choice(Dialect)}
    head = draw(heads(opcode, kinds, rank=st.just(rank), dim=st.integers(0, rank - 1), **fields))
    axes = []
    for _ in range(rank):
        size = draw(choice([2, 3, 1, 2, 3, 1, 2, 3, 0] if rank > 2 else range(11, -1, -1)))
        start = draw(choice([0, 0, 1, 3, -2, 2**40 + 1, -(2**62)]))
        stride = draw(st.integers(-20, 20) | choice([0, 1, 1000, 2**62 + 3]))
        end = draw(choice([start + size] * 4 + [start + size - 1, start + 1, 2**63 - 1]))
        axes.append(Axis(size=size, stride=stride, start=start, end=end))
    reach = draw(choice([POINTER, POINTER, 64, 19]))
    body = MemoryBody(
        pointer=POINTER,
        allocation_start=POINTER - reach,
        allocation_end=POINTER + reach,
        boundary=draw(choice([7, 4, 1, 0, 200, 2**32])),
    )
    return Command(head, body, tuple(axes))


COMMANDS = {
    "compares": vector(heads(Opcode.COMPARES, ONE_TENSOR, mode=choice(CmpMode)), count=counts),
    "repeats": vector(
        heads(
            Opcode.COMPARES,
            ONE_TENSOR,
            [dtype for dtype in DType if dtype.itemsize in (2, 4)],
            mode=choice(CmpMode),
            form=choice([Form.MASK_COUNT, Form.MASK_BITS, Form.MASK_REGISTER]),
        ),
        rows=st.integers(0, 3),
        block_stride=st.integers(0, 4),
        repeat_stride=st.integers(0, 12),
        mask_low=st.integers(0, 128),
        mask_high=words,
    ),
    "set_mask": vector(st.just(Head(opcode=Opcode.SET_MASK)), mask_low=words, mask_high=words),
    "select": selects(),
    "select_bits": vector(heads(Opcode.SELECT_BITS, ANY_KINDS), count=counts),
    "compress": vector(
        heads(Opcode.COMPRESS, [(Source.TENSOR, kind) for kind in SCALARS]),
        count=counts,
        pitch=st.just(COUNT),
    ),
    **{op.name.lower(): tiles(op) for op in Opcode if op.unit is not Unit.VECTOR},
}


def check(commands, seed):
    rng = random.Random(seed)
    ub = bytearray(rng.choices(TELLING, k=AUX)) + rng.randbytes(CONFIG.ub_bytes - AUX)
    small = np.array(rng.choices([0, 0, 1, 2, 3, 6, 7, -1, -4, -8, 256, 2**32], k=256))
    index = small.astype(commands[0].head.aux_dtype.numpy).tobytes()
    ub[AUX : AUX + len(index)] = index
    gm, table = SparseMemory(), rng.randbytes(1024)
    gm.write(POINTER - 512, np.frombuffer(table, np.uint8))

    loops = Loops(ub, dict(enumerate(table, start=POINTER - 512)), CONFIG.address_bits)
    expected_fault = None
    for number, command in enumerate(commands):
        try:
            loops.run(command)
        except Outside as outside:
            expected_fault = FaultRecord(Fault.GM_RANGE, number, outside.args[0])
            break

    image, fault = execute(Program(tuple(commands), (), Image(bytes(ub), gm)), CONFIG)
    assert fault == expected_fault
    assert image.ub == loops.ub
    expected_gm = np.zeros(2 * POINTER, np.uint8)
    expected_gm[list(loops.gm)] = list(loops.gm.values())
    assert np.array_equal(image.gm.read(0, 2 * POINTER), expected_gm)


@pytest.mark.parametrize("name", [name for name in COMMANDS if name != "set_mask"])
@given(data=st.data(), seed=st.integers(0, 999))
def test_one_command(name, data, seed):
    check([data.draw(COMMANDS[name])], seed)


@given(COMMANDS["repeats"] | COMMANDS["set_mask"] | COMMANDS["compares"], st.integers())
def test_the_mask_register_lasts_from_command_to_command(command, seed):
    head = Head(dtype=DType.UINT16, mode=CmpMode.EQ, form=Form.MASK_REGISTER, dst=COUNT)
    check([command, Command(head, VectorBody(rows=1))], seed)


@settings(max_examples=60)
@given(st.lists(st.one_of(*COMMANDS.values()), min_size=2, max_size=5), st.integers())
def test_commands_run_in_order_until_the_first_fault(commands, seed):
    check(commands, seed)
