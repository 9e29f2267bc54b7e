"""The signals that a viewer shows at first, in the order in which a command passes them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import IntEnum

from veclane.isa.command import CmpMode
from veclane.isa.faults import Fault
from veclane.isa.ops import Opcode, Slot, Unit
from veclane.isa.registers import REGISTERS
from veclane.isa.types import DType

from .dump import COUNTERS_SCOPE
from .events import RESPONSES

#: The state registers, each with its states in the order of their codes.
STATES = {
    "decoder.reading_state": ("HEAD", "BODY", "MEASURE", "OFFER", "AXIS", "FOLD"),
    "dispatcher.dispatching_state": (
        *("IDLE", "SKIP", "PROBE", "ISSUE", "WAIT", "FETCH", "RELEASE"),
    ),
    "dispatcher.scalars.fetching_state": ("IDLE", "NEXT", "ASK", "RECEIVE"),
    "vector.compress.fsm_state": ("PACK", "FILL", "COUNT", "FLUSH"),
    "supervisor.supervising_state": ("RUN", "DRAIN", "FAULTED", "PICK", "COMPARE", "KEEP"),
    "registers.reading_state": ("ADDRESS", "DECODE", "READ", "RESPOND"),
    "registers.writing_state": ("WAIT", "RESPOND", "PUSH"),
}

#: The tables that name a command's number after its op, which each dump has its own of: one for
#: all of the commands, and one for those of each unit.
COMMANDS = {None: "commands", **{unit: f"{unit.name.lower()}_commands" for unit in Unit}}


def _names(codes: Iterable[IntEnum]) -> dict[int, str]:
    return {code.value: code.name for code in codes}


def _state_table(signal: str) -> str:
    return signal.replace(".", "_")


#: The names of codes.
TABLES: dict[str, Mapping[int, str]] = {
    "opcode": _names(Opcode),
    "dtype": _names(DType),
    "mode": _names(CmpMode),
    "fault": _names(Fault),
    "response": dict(enumerate(RESPONSES)),
    "register": {register.offset: name for name, register in REGISTERS.items()},
    **{_state_table(signal): dict(enumerate(states)) for signal, states in STATES.items()},
}


@dataclass(frozen=True)
class Row:
    label: str
    signal: str
    """Its path below the lane, as in `hdl.hierarchy`."""
    table: str | None = None
    """A key of `TABLES`, or one of `COMMANDS`."""
    decimal: bool = False


def _state(label: str, signal: str) -> Row:
    return Row(label, signal, _state_table(signal))


def _channel(prefix: str, *payload: str, **tables: str) -> list[Row]:
    names = ("valid", "ready", *payload)
    return [Row(prefix + n, prefix + n, tables.get(n), decimal=n == "len") for n in names]


def _stream(label: str, prefix: str, *fields: str) -> list[Row]:
    return [
        *(Row(f"{label} {name}", f"{prefix}__{name}") for name in ("valid", "ready")),
        *(Row(f"{label} {field}", f"{prefix}__payload.{field}") for field in fields),
    ]


def _running(unit: Unit) -> list[Row]:
    name = unit.name.lower()
    board = f"dispatcher.{name}_scoreboard"
    return [
        Row(f"{name} busy", f"{board}.busy"),
        Row(f"{name} command", f"{board}.oldest", COMMANDS[unit]),
    ]


def _awaited(unit: Unit) -> Row:
    name = unit.name.lower()
    return Row(f"waits for {name}", f"dispatcher.{name}_scoreboard.hazard")


def _unit(name: str, *rows: Row) -> list[Row]:
    return [
        *_stream("job", f"{name}.control__job"),
        Row("working", f"{name}.control__working"),
        *rows,
        Row("done", f"{name}.control__done"),
        Row("fault", f"{name}.control__fault", "fault"),
    ]


def _addresses(unit: str) -> list[Row]:
    return [
        *_stream("request", f"{unit}.generator__request", "address", "live"),
        Row("hits", f"{unit}.hits", decimal=True),
        Row("stall: queue", f"{unit}.activity.stall_queue"),
        Row("stall: memory", f"{unit}.activity.stall_memory"),
    ]


_UNITS = (Unit.READER, Unit.VECTOR, Unit.WRITER)
_WRITE = ("address", "strobe", "data")

#: Every configuration has all of these. A viewer is given those that the dump has.
GROUPS = {
    "Overview": [
        Row("clk", "clk"),
        Row("rst", "rst"),
        Row("cycle", f"{COUNTERS_SCOPE}.cycle", decimal=True),
        Row("busy", "counters.busy"),
        Row("next command", "dispatcher.number", COMMANDS[None]),
        Row("hazard", "counters.hazard"),
        *(row for unit in _UNITS for row in _running(unit)),
        Row("bank conflict", "counters.bank_conflict"),
        Row("irq", "irq"),
    ],
    "Commands": _channel("s_axis_cmd_t", "last", "data"),
    "Decoder": [
        _state("state", "decoder.reading_state"),
        Row("opcode", "decoder.head.opcode", "opcode"),
        Row("dtype", "decoder.head.dtype", "dtype"),
        Row("check_index", "decoder.head.check_index"),
    ],
    "Dispatcher": [
        _state("state", "dispatcher.dispatching_state"),
        _state("scalar fetch", "dispatcher.scalars.fetching_state"),
        *map(_awaited, _UNITS),
    ],
    "Reader": _unit(
        "reader",
        *_addresses("reader"),
        *_channel("m_axi_ar", "addr", "len"),
        Row("open reads", f"{COUNTERS_SCOPE}.open_reads", decimal=True),
        *_channel("m_axi_r", "last", "resp", "data", resp="response"),
        *_stream("UB write", "reader.tile", *_WRITE),
    ),
    "Vector": _unit(
        "vector",
        Row("opcode", "vector.plan.job.opcode", "opcode"),
        Row("dtype", "vector.plan.job.dtype", "dtype"),
        Row("mode", "vector.plan.job.mode", "mode"),
        *(
            Row(f"{port} {label}", f"vector.{port}__word__{name}")
            for port in (slot.field for slot in Slot if not slot.is_written)
            for label, name in (("valid", "valid"), ("data", "payload"))
        ),
        Row("compare in", "vector.compare.taken_valid"),
        Row("compare src0", "vector.compare.taken_src0"),
        Row("compare src1", "vector.compare.taken_src1"),
        Row("compare out", "vector.compare.decided_valid"),
        Row("compare holds", "vector.compare.decided_holds"),
        _state("compress", "vector.compress.fsm_state"),
        *_stream("UB write", "vector.dst", *_WRITE),
    ),
    "Writer": _unit(
        "writer",
        *_stream("UB read", "writer.tile__word"),
        Row("UB read data", "writer.tile__word__payload"),
        *_addresses("writer"),
        *_channel("m_axi_aw", "addr", "len"),
        *_channel("m_axi_w", "last", "strb", "data"),
        Row("open writes", f"{COUNTERS_SCOPE}.open_writes", decimal=True),
        *_channel("m_axi_b", "resp", resp="response"),
    ),
    "Faults": [
        _state("state", "supervisor.supervising_state"),
        Row("cause", "supervisor.cause", "fault"),
        Row("command", "supervisor.number", decimal=True),
        Row("address or position", "registers.address"),
    ],
    "Registers": [
        *_channel("s_axil_aw", "addr", addr="register"),
        *_channel("s_axil_w", "data"),
        _state("write state", "registers.writing_state"),
        *_channel("s_axil_b", "resp", resp="response"),
        *_channel("s_axil_ar", "addr", addr="register"),
        _state("read state", "registers.reading_state"),
        *_channel("s_axil_r", "data", "resp", resp="response"),
    ],
}
