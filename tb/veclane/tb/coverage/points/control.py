"""Points of hazards, sharing, back-pressure and the registers."""

from collections.abc import Iterator
from itertools import combinations

from veclane.isa.config import Config
from veclane.isa.ops import Unit
from veclane.isa.registers import COUNTERS, REGISTERS, Status

from ..point import Memo, Point, fires, handshake, only
from .commands import STARTED, TAKEN, UNITS, generators

#: In the order in which the dispatcher probes them.
OPERANDS = ("dst", "count", "src0", "src1", "aux")
#: The dispatcher's ``operand`` when a scoreboard's ``hazard`` answers for the first.
_FIRST_ANSWER = 3
#: By the unit of a running command and that of the next, what of the next can conflict.
_CONFLICTS = {
    Unit.VECTOR: {
        Unit.VECTOR: OPERANDS,
        Unit.READER: ("dst", "src1", "aux"),
        Unit.WRITER: ("src0", "aux"),
    },
    Unit.READER: {
        Unit.VECTOR: OPERANDS,
        Unit.READER: ("src1", "aux"),
        Unit.WRITER: ("src0", "aux", "GM"),
    },
    Unit.WRITER: {Unit.VECTOR: ("dst", "count"), Unit.READER: ("dst", "GM"), Unit.WRITER: ()},
}


def points(config: Config) -> Iterator[Point | Memo]:
    yield from _hazards(config)
    yield from _sharing(config)
    yield from _back_pressure(config)
    yield from _registers()


def _scoreboard(unit: Unit) -> str:
    return f"dispatcher.{unit.name.lower()}_scoreboard"


def _hazards(config: Config) -> Iterator[Point | Memo]:
    slots = max(2, config.commands_in_flight)
    for unit in Unit:
        yield Memo(f"hazard_{unit.name}", f"{_scoreboard(unit)}.hazard")
        yield Memo(f"conflicts_{unit.name}", f"{_scoreboard(unit)}.conflicts", width=slots)

    def conflicts(running: str, following: str) -> dict[str, str]:
        found = {
            name: f"dispatcher.operand == {n}" for n, name in enumerate(OPERANDS, _FIRST_ANSWER)
        }
        if following != Unit.VECTOR.name:
            # A conflict in GM shows at every probe, even that of a count, which a memory op lacks.
            at_count, at_dst = (
                f"{_scoreboard(Unit[running])}.conflicts",
                f"memo.conflicts_{running}",
            )
            found["GM"] = f"{found['dst']} && {at_count} == {at_dst}"
            found["dst"] += f" && !{at_count}"
        return only(found, *_CONFLICTS[Unit[running]][Unit[following]])

    yield Point(
        "hazard.conflict",
        "unit of the running command, unit of the next, the first conflict of the next",
        "1",
        {unit.name: f"{_scoreboard(unit)}.hazard && !memo.hazard_{unit.name}" for unit in Unit},
        UNITS,
        conflicts,
    )
    clear = " && ".join(f"!{_scoreboard(unit)}.hazard" for unit in Unit)
    yield Point(
        "hazard.scalar_port",
        "unit of a command whose scalar waits for the vector unit's port",
        f"registers.status.hazard && {clear}",
        UNITS,
    )

    if config.commands_in_flight > 1:
        reads = fires("reader.control__job")
        yield (dst := Memo("reader_dst", "decoder.head.dst", reads, width=32))
        same = f"{_scoreboard(Unit.READER)}.busy && {dst} == decoder.head.dst"
        yield Point(
            "hazard.reader_order",
            "a reader's command",
            reads,
            {"has the dst of one in flight": same},
        )


def _sharing(config: Config) -> Iterator[Point]:
    groups = [group for count in (2, 3) for group in combinations(Unit, count)]
    yield Point(
        "units.together",
        "the units that have a command, as one starts",
        STARTED,
        {
            " and ".join(
                unit.name for unit in group
            ): f"dispatcher.running == {sum(1 << u for u in group)}"
            for group in groups
        },
    )
    yield Point(
        "units.full",
        "a unit that holds all the commands that it can, with one more waiting",
        f"dispatcher.i__valid && !{TAKEN}",
        {unit.name: f"{UNITS[unit.name]} && {_scoreboard(unit)}.full" for unit in Unit},
    )
    ports = ["vector_src0", "vector_src1", "vector_aux", "vector_dst", "writer_tile"]
    ports += [f"{user}_index" for user in generators(config)]
    yield Point(
        "buffer.conflict",
        "the port that waits for a bank",
        "1",
        {port: f"buffer.{port}_wanted && !buffer.{port}_granted" for port in ports},
    )


def _back_pressure(config: Config) -> Iterator[Point]:
    channels = ["s_axis_cmd_t", *(f"m_axi_{name}" for name in ("ar", "r", "aw", "w", "b"))]
    yield Point(
        "stall.channel",
        "the channel that is valid and not ready",
        "1",
        {f"{name}ready": f"veclane.{name}valid && !veclane.{name}ready" for name in channels},
    )
    yield Point(
        "stall.write_order",
        "the half of a write that is taken while the other waits",
        "veclane.m_axi_awvalid && veclane.m_axi_wvalid",
        {
            "address": "veclane.m_axi_awready && !veclane.m_axi_wready",
            "data": "veclane.m_axi_wready && !veclane.m_axi_awready",
        },
    )
    tallies = ["intake.queue.stored", "reader.in_flight", "reader.accesses.stored"]
    tallies += ["writer.master.in_flight", "buffer.writer_tile_owed"]
    tallies += [f"buffer.vector_{port}_owed" for port in ("src0", "src1", "aux")]
    for user, name in generators(config).items():
        tallies += [
            f"{name}.waiting.stored",
            f"{name}.addresses.inside",
            f"buffer.{user}_index_owed",
        ]
    yield Point("stall.queue", "the queue that is full", "1", {t: f"{t}.full" for t in tallies})


def _registers() -> Iterator[Point]:
    for way, channel, access in ("read", "s_axil_ar", "r"), ("write", "s_axil_aw", "w"):
        yield Point(
            f"register.{way}",
            "register",
            handshake(channel),
            {
                name: f"veclane.{channel}addr == {register.offset}"
                for name, register in REGISTERS.items()
                if register.access == access
            },
        )
    flags = {str(flag.name): f"registers.status[{flag.bit_length() - 1}]" for flag in Status}
    yield Point("register.status", "the bit of STATUS that is set", "1", flags)
    counting = {name: f"|counters.{name}_increment" for name in COUNTERS}
    yield Point("register.counter", "the counter that counts", "1", counting)
