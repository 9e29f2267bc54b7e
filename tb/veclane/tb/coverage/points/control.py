"""Points of hazards, sharing, back-pressure and the registers."""

from collections.abc import Iterator
from itertools import combinations

from veclane.isa.config import Config
from veclane.isa.ops import Slot, Unit
from veclane.isa.registers import COUNTERS, REGISTERS, Status

from ...rules.cases import UNIT_SLOTS
from ..point import CoverPoint, Past, any_of, codes, fires, handshake, only
from .commands import generators

#: As in the dispatcher.
PROBE_ORDER = (Slot.SRC0, Slot.SRC1, Slot.DST, Slot.COUNT, Slot.AUX)
#: The dispatcher's ``operand`` when a scoreboard's ``hazard`` answers for the first operand.
_FIRST_ANSWER = 3
#: The unit of the command that the dispatcher is working on.
_NEXT_UNIT = codes("dispatcher.command__payload.unit", Unit)


def points(config: Config) -> Iterator[CoverPoint | Past]:
    yield from _hazards(config)
    yield from _sharing(config)
    yield from _back_pressure(config)
    yield from _registers()


def _scoreboard(unit: Unit) -> str:
    return f"dispatcher.{unit.name.lower()}_scoreboard"


def _conflicts(running: Unit, following: Unit) -> list[str]:
    """What of a command can conflict with one that is running."""
    slots = UNIT_SLOTS[following]
    if Slot.DST not in UNIT_SLOTS[running]:
        slots = [slot for slot in slots if slot.is_written]
    elif running is following is Unit.READER:  # Its own writes stay in order.
        slots = [slot for slot in slots if not slot.is_written]
    in_gm = ["GM"] if {running, following} == {Unit.READER, Unit.WRITER} else []
    return [*(slot.name.lower() for slot in slots), *in_gm]


def _hazards(config: Config) -> Iterator[CoverPoint | Past]:
    slots = config.commands_in_flight
    for unit in Unit:
        yield Past(f"hazard_{unit.name}", f"{_scoreboard(unit)}.hazard")
        yield Past(f"conflicts_{unit.name}", f"{_scoreboard(unit)}.conflicts", width=slots)

    def conflicts(running: str, following: str) -> dict[str, str]:
        answers = enumerate(PROBE_ORDER, _FIRST_ANSWER)
        found = {slot.name.lower(): f"dispatcher.operand == {n}" for n, slot in answers}
        if following != Unit.VECTOR.name:
            # A conflict in GM shows at every probe, and no memory op has both sources.
            at_src1 = f"{_scoreboard(Unit[running])}.conflicts"
            found["GM"] = f"{found['src0']} && {at_src1} == past.conflicts_{running}"
            found["src0"] += f" && !{at_src1}"
        return only(found, *_conflicts(Unit[running], Unit[following]))

    yield CoverPoint(
        "hazard.conflict",
        "unit of the running command, unit of the next, the first conflict of the next",
        "1",
        {unit.name: f"{_scoreboard(unit)}.hazard && !past.hazard_{unit.name}" for unit in Unit},
        _NEXT_UNIT,
        conflicts,
    )
    yield CoverPoint(
        "hazard.scalar_port",
        "unit of a command whose scalar waits for the vector unit's port",
        f"dispatcher.scalars.busy && {fires('vector.aux__word')}",
        _NEXT_UNIT,
    )
    yield CoverPoint(
        "hazard.scalar_reread",
        "unit of a command whose scalar is read again after a conflict",
        "dispatcher.is_stale && dispatcher.scalars.start",
        _NEXT_UNIT,
    )

    if config.commands_in_flight > 1:
        reads, address = fires("reader.control__job"), "reader.control__job__payload.tile.address"
        yield (dst := Past("reader_dst", address, reads, width=32))
        same = f"{_scoreboard(Unit.READER)}.busy && {dst} == {address}"
        choices = {"has the dst of one in flight": same}
        yield CoverPoint("hazard.reader_order", "a reader's command", reads, choices)


def _read_ports(config: Config) -> list[str]:
    indices = [f"{user}_index" for user in generators(config)]
    return ["vector_src0", "vector_src1", "vector_aux", "writer_tile", *indices]


def _sharing(config: Config) -> Iterator[CoverPoint]:
    groups = {
        " and ".join(u.name for u in group): f"dispatcher.running == {sum(1 << u for u in group)}"
        for group in (*combinations(Unit, 2), Unit)
    }
    meaning = "the units that have a command, as one starts"
    starts = any_of(f"{_scoreboard(unit)}.add" for unit in Unit)
    yield CoverPoint("units.concurrent", meaning, starts, groups)
    yield CoverPoint(
        "units.full",
        "a unit that holds all the commands that it can, with one more waiting",
        "dispatcher.command__valid && !dispatcher.command__ready",
        {unit.name: f"{_NEXT_UNIT[unit.name]} && {_scoreboard(unit)}.full" for unit in Unit},
    )
    ports = ["vector_dst", *_read_ports(config)]
    yield CoverPoint(
        "buffer.bank_conflict",
        "the port that waits for a bank",
        "1",
        {port: f"buffer.{port}_wanted && !buffer.{port}_granted" for port in ports},
    )


def _back_pressure(config: Config) -> Iterator[CoverPoint]:
    channels = ["s_axis_cmd_t", *(f"m_axi_{name}" for name in ("ar", "r", "aw", "w", "b"))]
    yield CoverPoint(
        "stall.channel",
        "the channel that is valid and not ready",
        "1",
        {f"{name}ready": f"veclane.{name}valid && !veclane.{name}ready" for name in channels},
    )
    yield CoverPoint(
        "stall.write_order",
        "the half of a write that is taken while the other waits",
        "veclane.m_axi_awvalid && veclane.m_axi_wvalid",
        {
            "address": "veclane.m_axi_awready && !veclane.m_axi_wready",
            "data": "veclane.m_axi_wready && !veclane.m_axi_awready",
        },
    )
    queues = {
        "commands": "intake.queue.stored",
        "read transactions": "reader.master.in_flight",
        "reads that wait for data": "reader.accesses.stored",
        "write transactions": "writer.master.in_flight",
    }
    for user, name in generators(config).items():
        queues[f"{user} groups that wait for an index"] = f"{name}.group_fifo.stored"
    queues |= {f"{port} reads": f"buffer.{port}_outstanding" for port in _read_ports(config)}
    full = {label: f"{counter}.full" for label, counter in queues.items()}
    for user, name in generators(config).items():
        full[f"{user} address pipeline"] = f"!{name}.addresses.joined__ready"
    yield CoverPoint("stall.queue", "the queue that is full", "1", full)


def _registers() -> Iterator[CoverPoint]:
    for way, channel, access in ("read", "s_axil_ar", "r"), ("write", "s_axil_aw", "w"):
        offsets = {name: r.offset for name, r in REGISTERS.items() if r.access == access}
        registers = {name: f"veclane.{channel}addr == {at}" for name, at in offsets.items()}
        yield CoverPoint(f"register.{way}", "register", handshake(channel), registers)
    flags = {str(flag.name): f"registers.status[{flag.bit_length() - 1}]" for flag in Status}
    yield CoverPoint("register.status", "the bit of STATUS that is set", "1", flags)
    counting = {name: f"|counters.{name}_increment" for name in COUNTERS}
    yield CoverPoint("register.counter", "the counter that counts", "1", counting)
