"""Points that every op has, sampled as a command leaves the decoder."""

from collections.abc import Iterator

from veclane.isa.command import Head
from veclane.isa.config import Config
from veclane.isa.faults import Fault
from veclane.isa.ops import Opcode, Source, Unit
from veclane.isa.record import Record
from veclane.isa.types import DType

from ..point import Memo, Point, codes, fires, only, sizes, without

#: The dispatcher is done with the command that the decoder holds.
TAKEN = f"({fires('dispatcher.i')} && !supervisor.halted)"
VERDICT = "decoder.o__payload.fault"
PASSED = f"({TAKEN} && {VERDICT} == {Fault.NONE:d})"
#: That command has started, and has elements.
STARTED = f"({PASSED} && !decoder.o__payload.is_empty)"

OPS = codes("decoder.head.opcode", Opcode)
DATA_OPS = without(OPS, Opcode.SET_MASK.name)
TYPES = codes("decoder.head.dtype", DType)
SIZE = "decoder.o__payload.size"
UNITS = codes("decoder.o__payload.unit", Unit)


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


def points(config: Config) -> Iterator[Point | Memo]:
    yield Point("op.type", "op, type", STARTED, DATA_OPS, TYPES)
    yield Point("op.empty", "op with no elements", f"{PASSED} && !{STARTED}", DATA_OPS)

    previous = Memo("opcode", "decoder.head.opcode", PASSED, Head.layout()["opcode"].width)
    yield previous
    yield Point("op.sequence", "op, the op after it", PASSED, codes(f"{previous}", Opcode), OPS)

    yield Point("op.in_place", "op, the source that is dst", STARTED, OPS, _in_place)
    yield Point(
        "op.scalar",
        "op, source, kind of scalar, size",
        STARTED,
        OPS,
        lambda op: {source: f"!{is_tensor(source)}" for source in _scalar_sources(Opcode[op])},
        lambda _, source: codes(f"decoder.head.{source}_kind", (Source.IMMEDIATE, Source.ELEMENT)),
        sizes(SIZE),
    )

    ports = {"vector unit": "vector.dst", "reader": "reader.tile"}
    yield Point(
        "op.last_word",
        "unit, bytes written of a UB word",
        "1",
        {unit: fires(port) for unit, port in ports.items()},
        lambda unit: {
            "all": f"&{ports[unit]}__payload.strobe",
            "some": f"!(&{ports[unit]}__payload.strobe) && |{ports[unit]}__payload.strobe",
        },
    )


def _scalar_sources(op: Opcode) -> tuple[str, ...]:
    if op is Opcode.SCATTER:
        return ("src0",)
    if op in (Opcode.COMPRESS, Opcode.GATHER, Opcode.INDEX_SELECT):
        return ("src1",)
    return ("src0", "src1") if op in (Opcode.COMPARES, Opcode.SELECT, Opcode.SELECT_BITS) else ()


def _in_place(op: str) -> dict[str, str]:
    sources = {
        **{s: f"{is_tensor(s)} && decoder.head.{s} == decoder.head.dst" for s in ("src0", "src1")},
        "index": "decoder.head.aux == decoder.head.dst",
    }
    match Opcode[op]:
        case Opcode.COMPARES | Opcode.SELECT | Opcode.SELECT_BITS:
            return only(sources, "src0", "src1")
        case Opcode.COMPRESS:
            return only(sources, "src0")
        case Opcode.GATHER | Opcode.INDEX_SELECT:
            return only(sources, "index")
    return {}
