"""Points of the checks on a command, and of stopping at a fault and going on from it."""

from collections.abc import Iterator

from veclane.isa.config import Config, command_bus_bytes
from veclane.isa.faults import Fault
from veclane.isa.ops import Slot, Unit
from veclane.isa.record import RECORD_BYTES

from ..point import CoverPoint, Past, any_of, codes, concatenation, fires, handshake, several
from .commands import OPS, PASSED, TAKEN, VERDICT, data_ops

#: The rules of `veclane.hdl.frontend.checks`.
CHECKS = (
    *("code", "rank", "two_scalars", "kind", "alignment", "aux_type", "mask_type", "pitch"),
    *("repeat_type", "repeats", "mask_count", "dim", "boundary", "address", "unsupported"),
)
#: The bits of the footprint's ``overflows``.
_OVERFLOWS = ("dst", "count", "aux", "src0", "src1", "the tile")
#: The causes that each entry of the dispatcher's ``completions`` can have.
_CAUSES = {
    "front end": (Fault.MALFORMED, Fault.UB_RANGE, Fault.BUS_READ, Fault.ABORTED),
    Unit.VECTOR.name: (Fault.UB_RANGE,),
    Unit.READER.name: (Fault.GM_RANGE, Fault.INDEX_RANGE, Fault.BUS_READ),
    Unit.WRITER.name: (Fault.GM_RANGE, Fault.INDEX_RANGE, Fault.BUS_WRITE),
}
_ERRORS = {"SLVERR": 2, "DECERR": 3}


def points(config: Config) -> Iterator[CoverPoint | Past]:
    yield from _checks(config)
    yield from _stopping()
    yield from _clearing()


def _checks(config: Config) -> Iterator[CoverPoint]:
    malformed, too_large = (f"{TAKEN} && {VERDICT} == {f:d}" for f in _CAUSES["front end"][:2])
    broken = {"framing": "decoder.misframed", **{c: f"decoder.breaks_{c}" for c in CHECKS}}
    alone = f"!{several(concatenation(broken.values()))}"
    yield CoverPoint(
        "check.malformed", "the only check that fails", f"{malformed} && {alone}", broken
    )
    yield CoverPoint("check.malformed_op", "op", malformed, OPS)

    framings = {"it is only a head": "!decoder.busy && decoder.i__payload.last"}
    if command_bus_bytes(config) < RECORD_BYTES:
        framings["it ends inside a record"] = "decoder.i__payload.short"
    yield CoverPoint(
        "check.framing",
        "how a packet is wrong",
        f"{fires('decoder.i')} && !supervisor.halted",
        framings,
    )
    operands = {name: f"decoder.footprint.overflows[{n}]" for n, name in enumerate(_OVERFLOWS)}
    yield CoverPoint("check.ub_range", "the operand that passes the end of UB", too_large, operands)
    yield CoverPoint("check.ub_range_op", "op", too_large, data_ops(config))
    ranges = "decoder.o__payload.ranges"
    yield CoverPoint(
        "check.last_block",
        "the operand that ends in UB's last block",
        PASSED,
        {slot.name.lower(): f"{ranges}.{slot:d}.used && &{ranges}.{slot:d}.last" for slot in Slot},
    )


def _stopping() -> Iterator[CoverPoint | Past]:
    yield (was_faulted := Past("faulted", "supervisor.faulted"))
    yield CoverPoint(
        "fault.recorded",
        "where the earliest fault arose, cause",
        f"supervisor.faulted && !{was_faulted}",
        {place: f"supervisor.source[{n}]" for n, place in enumerate(_CAUSES)},
        lambda place: codes("supervisor.cause", _CAUSES[place]),
    )
    channels = {"read": "m_axi_r", "write": "m_axi_b"}
    yield CoverPoint(
        "fault.response",
        "direction, response",
        "1",
        {way: handshake(channel) for way, channel in channels.items()},
        lambda way: {e: f"veclane.{channels[way]}resp == {code}" for e, code in _ERRORS.items()},
    )

    yield (was_halted := Past("halted", "supervisor.halted"))
    yield CoverPoint(
        "fault.in_flight",
        "what is under way as the lane halts",
        f"supervisor.halted && !{was_halted}",
        {
            **{f"a command in {unit.name}": f"dispatcher.running[{unit:d}]" for unit in Unit},
            "a read": "!reader.master.in_flight.zero",
            "a write": "!writer.master.in_flight.zero",
            "a command that waits to start": "registers.status.hazard",
            "queued commands": "!intake.queue.empty",
        },
    )

    firsts = concatenation(f"supervisor.first{n}.valid" for n in range(len(_CAUSES)))
    yield (source := Past("source", "supervisor.source", width=len(_CAUSES)))
    yield (pending := Past("firsts", firsts, width=len(_CAUSES)))
    judged = f"|{source} && {firsts} != {pending}"
    again = any_of(
        f"supervisor.first{n}.valid && supervisor.completions.{n}.valid"
        f" && |supervisor.completions.{n}.fault"
        for n in range(len(_CAUSES))
    )
    yield CoverPoint(
        "fault.multiple",
        "a second fault that is",
        "supervisor.halted",
        {
            "earlier, in another unit": f"{judged} && supervisor.source != {source}",
            "later, in another unit": f"{judged} && supervisor.source == {source}",
            "in the same unit": again,
        },
    )


def _clearing() -> Iterator[CoverPoint | Past]:
    cause = Past("cleared", "supervisor.cause", "supervisor.resume", max(Fault).bit_length())
    yield cause
    yield CoverPoint(
        "fault.recovery",
        "the cause that was cleared, the unit that then completes a command",
        "!supervisor.halted",
        codes(f"{cause}", (fault for fault in Fault if fault is not Fault.NONE)),
        {
            unit.name: f"supervisor.completions.{unit:d}.valid"
            f" && !supervisor.completions.{unit:d}.fault"
            for unit in Unit
        },
    )
    yield CoverPoint(
        "fault.dropped",
        "where a command comes from that is dropped",
        "supervisor.faulted",
        {"the stream": handshake("s_axis_cmd_t"), "the registers": fires("intake.pushes")},
    )
    yield CoverPoint(
        "fault.clear",
        "CLEAR_FAULT",
        "supervisor.clear",
        {"at a fault": "supervisor.faulted", "with no fault": "!supervisor.faulted"},
    )
