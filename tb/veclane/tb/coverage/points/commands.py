"""Points that every op has, sampled as a command leaves the decoder."""

from collections.abc import Iterator

from veclane.isa.command import Head
from veclane.isa.config import Config
from veclane.isa.faults import Fault
from veclane.isa.ops import Opcode, Slot, Source, Unit
from veclane.isa.record import Record
from veclane.isa.types import DType

from ...rules.cases import SCALARS, opcodes_of
from ..point import CoverPoint, Past, codes, fires, only, sizes

#: The dispatcher takes the command that the decoder holds.
TAKEN = f"({fires('dispatcher.i')} && !supervisor.halted)"
VERDICT = "decoder.o__payload.fault"
PASSED = f"({TAKEN} && {VERDICT} == {Fault.NONE:d})"
#: That command is sound, and has elements.
STARTED = f"({PASSED} && !decoder.o__payload.is_empty)"

OPS = codes("decoder.head.opcode", Opcode)
TYPES = codes("decoder.head.dtype", DType)
SIZE = "decoder.o__payload.size"
UNITS = codes("decoder.o__payload.unit", Unit)


def data_ops(config: Config) -> dict[str, str]:
    """The lane's ops that have operands."""
    return only(OPS, *(op.name for op in opcodes_of(config) if op.operands))


def body(record: type[Record], name: str) -> str:
    """A field of the command's second record."""
    place = record.layout()[name]
    return f"decoder.body[{place.offset + place.width - 1}:{place.offset}]"


def is_tensor(source: str) -> str:
    return f"(decoder.head.{source}_kind == {Source.TENSOR:d})"


def generators(config: Config) -> dict[str, str]:
    """The instance of each address generator, by whom it serves."""
    users = ("reader", "writer") if config.address_generators == 2 else ("shared",)
    return {user: f"{user}_generator" for user in users}


def points(config: Config) -> Iterator[CoverPoint | Past]:
    every_op, ops = only(OPS, *(op.name for op in opcodes_of(config))), data_ops(config)
    yield CoverPoint("op.type", "op, type", STARTED, ops, _types)
    yield CoverPoint("op.empty", "op with no elements", f"{PASSED} && !{STARTED}", ops)

    yield Past("opcode", "decoder.head.opcode", PASSED, Head.layout()["opcode"].width)
    previous = codes("past.opcode", opcodes_of(config))
    yield CoverPoint("op.sequence", "op, the op after it", PASSED, previous, every_op)
    yield CoverPoint("op.in_place", "op, the source that is dst", STARTED, ops, _in_place)
    yield CoverPoint(
        "op.scalar",
        "op, source, kind of scalar, size",
        STARTED,
        ops,
        lambda op: {source: f"!{is_tensor(source)}" for source in SCALARS[Opcode[op]]},
        lambda _, source: codes(f"decoder.head.{source}_kind", (Source.IMMEDIATE, Source.ELEMENT)),
        sizes(SIZE),
    )

    ports = {"vector unit": "vector.dst", "reader": "reader.tile"}
    yield CoverPoint(
        "op.last_word",
        "unit, bytes written of a UB word",
        "1",
        {unit: fires(port) for unit, port in ports.items()},
        lambda unit: {
            "all": f"&{ports[unit]}__payload.strobe",
            "some": f"!(&{ports[unit]}__payload.strobe) && |{ports[unit]}__payload.strobe",
        },
    )


def _types(name: str) -> dict[str, str]:
    return codes("decoder.head.dtype", Opcode[name].op.types)


def _in_place(name: str) -> dict[str, str]:
    """The result may replace a source of data or, for a reader, the index."""
    op, found = Opcode[name], {}
    for slot, operand in op.operands.items() if Slot.DST in op.operands else ():
        is_dst = f"decoder.head.{slot.field} == decoder.head.dst"
        if slot.has_kind and Source.TENSOR in operand.sources:
            found[slot.field] = f"{is_tensor(slot.field)} && {is_dst}"
        elif slot is Slot.AUX and op.is_indexed:
            found["index"] = is_dst
    return found
