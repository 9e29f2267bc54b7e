import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

from veclane.isa.command import Axis, Command, Head, MemoryBody, VectorBody
from veclane.isa.ops import Opcode, Source, Unit
from veclane.isa.record import RECORD_BYTES, RECORD_WORDS, WORD_BITS
from veclane.isa.types import MAX_RANK, DType

RECORDS = [Head, VectorBody, MemoryBody, Axis]


def limits(place):
    least = -(1 << place.width - 1) if place.signed else 0
    return least, least + place.ones


def records(kind, **fixed):
    fields = {
        name: st.sampled_from(place.enum) if place.enum else st.integers(*limits(place))
        for name, place in kind.layout().items()
    }
    return st.builds(kind, **fields | {name: st.just(value) for name, value in fixed.items()})


@st.composite
def commands(draw):
    axes = tuple(draw(st.lists(records(Axis), max_size=MAX_RANK)))
    head = draw(records(Head, rank=len(axes)))
    body = VectorBody if head.opcode.unit is Unit.VECTOR else MemoryBody
    return Command(head, draw(records(body)), axes)


@given(commands())
def test_decoding_undoes_encoding(command):
    assert Command.decode(command.encode()) == command


def test_the_words_of_one_command():
    head = Head(
        opcode=Opcode.GATHER,
        dtype=DType.FLOAT32,
        aux_dtype=DType.INT64,
        src1_kind=Source.IMMEDIATE,
        rank=1,
        dst=0x40,
        aux=0x20,
        src1=0xBF80_0000,
    )
    body = MemoryBody(pointer=0x1010, allocation_start=0x1000, allocation_end=0x1020, boundary=5)
    packet = Command(head, body, (Axis(size=3, stride=-1, start=2, end=4),)).encode()
    assert struct.unpack("<12q", packet) == (
        *(0x1_0004_7A21, 0x20_0000_0040, 0, 0xBF80_0000),
        *(0x1010, 0x1000, 0x1020, 5),
        *(3, -1, 2, 4),
    )


@pytest.mark.parametrize("kind", RECORDS)
def test_fields_stay_inside_their_words_and_apart(kind):
    places = kind.layout().values()
    assert all(p.word < RECORD_WORDS and p.low + p.width <= WORD_BITS for p in places)
    assert sum(p.width for p in places) + kind.reserved().bit_count() == 8 * RECORD_BYTES
    assert all(max(p.enum) <= p.ones for p in places if p.enum)


@pytest.mark.parametrize("kind", RECORDS)
def test_a_value_never_spills_out_of_its_field(kind):
    for name, place in kind.layout().items():
        least, most = limits(place)
        for value in least - 1, most + 1:
            with pytest.raises(ValueError, match=f"{name}={value} does not fit"):
                kind(**{name: value}).encode()


GOOD = Command(Head(), VectorBody()).encode()


@pytest.mark.parametrize(
    ("packet", "message"),
    [
        (GOOD[:32], "not 32 bytes"),
        (GOOD + b"\0", "not 65 bytes"),
        (GOOD + bytes(32), "rank 0 has 1 axes"),
        (b"\x7f" + GOOD[1:], "not a valid Opcode"),
        (GOOD[:7] + b"\x80" + GOOD[8:], "reserved bit"),
    ],
)
def test_a_bad_packet_is_refused(packet, message):
    with pytest.raises(ValueError, match=message):
        Command.decode(packet)
