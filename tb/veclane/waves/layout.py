"""The signals that a viewer shows at first, in the order in which a command passes them."""

from veclane.isa.arithmetic import Operation, Reduce
from veclane.isa.command import CmpMode
from veclane.isa.faults import Fault
from veclane.isa.ops import Opcode, Slot, Unit
from veclane.isa.types import DType

from .dump import COUNTERS_SCOPE
from .events import REGISTER_NAMES, RESPONSES

#: The state registers, each with its states in the order of their codes.
STATES = {
    "decoder.reading_state": ("HEAD", "BODY", "MEASURE", "OFFER", "AXIS", "FOLD"),
    "dispatcher.dispatching_state": ("IDLE", "SKIP", "PROBE", "WAIT", "ISSUE", "RELEASE"),
    "dispatcher.scalars.fetching_state": ("IDLE", "NEXT", "ASK", "RECEIVE"),
    "vector.compress.fsm_state": ("PACK", "FILL", "COUNT", "FLUSH"),
    "supervisor.supervising_state": ("RUN", "DRAIN", "FAULTED", "PICK", "COMPARE", "KEEP"),
    "registers.reading_state": ("ADDRESS", "DECODE", "READ", "RESPOND"),
    "registers.writing_state": ("WAIT", "RESPOND", "PUSH"),
}

#: The names of codes: each table's name, the end of the signals that it is for, and its entries.
TABLES: dict[str, tuple[str, dict[int, str]]] = {
    "opcode": ("opcode", {code.value: code.name for code in Opcode}),
    "dtype": ("dtype", {code.value: code.name for code in DType}),
    "mode": ("mode", {code.value: code.name for code in CmpMode}),
    "operation": ("operation", {code.value: code.name for code in Operation}),
    "reduce": ("reduce", {code.value: code.name for code in Reduce}),
    "fault": ("fault|cause", {code.value: code.name for code in Fault}),
    "response": ("resp", dict(enumerate(RESPONSES))),
    "register": ("s_axil_a[rw]addr", REGISTER_NAMES),
    **{name.replace(".", "_"): (name, dict(enumerate(states))) for name, states in STATES.items()},
}
#: The signals that hold a command's number, and the unit whose commands they show, if only one's.
COMMAND_NUMBERS = {
    "dispatcher.number": None,
    **{f"dispatcher.{unit.name.lower()}_scoreboard.oldest": unit for unit in Unit},
}
#: The ends of the signals that count something.
DECIMAL = "len|hits|number|cycle|open_reads|open_writes"

#: A label, and a signal's path below the lane, as in `hdl.hierarchy`.
Row = tuple[str, str]


def _channel(prefix: str, *payload: str) -> list[Row]:
    return [(prefix + name, prefix + name) for name in ("valid", "ready", *payload)]


def _stream(label: str, prefix: str, *fields: str) -> list[Row]:
    return [
        *((f"{label} {name}", f"{prefix}__{name}") for name in ("valid", "ready")),
        *((f"{label} {field}", f"{prefix}__payload.{field}") for field in fields),
    ]


def _unit(name: str, *rows: Row) -> list[Row]:
    return [
        *_stream("job", f"{name}.control__job"),
        ("working", f"{name}.control__working"),
        *rows,
        ("done", f"{name}.control__done"),
        ("fault", f"{name}.control__fault"),
    ]


def _addresses(unit: str) -> list[Row]:
    return [
        *_stream("request", f"{unit}.generator__request", "address", "live"),
        ("hits", f"{unit}.hits"),
        ("stall: queue", f"{unit}.activity.stall_queue"),
        ("stall: memory", f"{unit}.activity.stall_memory"),
    ]


_UNITS = ("reader", "vector", "writer")
_WRITE = ("address", "strobe", "data")

#: Only the loader is missing in some configurations. A viewer is given those that the dump has.
GROUPS = {
    "Overview": [
        ("clk", "clk"),
        ("rst", "rst"),
        ("cycle", f"{COUNTERS_SCOPE}.cycle"),
        ("busy", "counters.busy"),
        ("next command", "dispatcher.number"),
        ("hazard", "counters.hazard"),
        *(
            (f"{unit} {label}", f"dispatcher.{unit}_scoreboard.{name}")
            for unit in _UNITS
            for label, name in (("busy", "busy"), ("command", "oldest"))
        ),
        ("bank conflict", "counters.bank_conflict"),
        ("irq", "irq"),
    ],
    "Commands": _channel("s_axis_cmd_t", "last", "data"),
    "Decoder": [
        ("state", "decoder.reading_state"),
        ("opcode", "decoder.head.opcode"),
        ("dtype", "decoder.head.dtype"),
        ("check_index", "decoder.head.check_index"),
        ("operation", "decoder.head.operation"),
        ("reduce", "decoder.head.reduce"),
    ],
    "Dispatcher": [
        ("state", "dispatcher.dispatching_state"),
        ("scalar fetch", "dispatcher.scalars.fetching_state"),
        *((f"waits for {unit}", f"dispatcher.{unit}_scoreboard.hazard") for unit in _UNITS),
    ],
    "Reader": _unit(
        "reader",
        *_addresses("reader"),
        *_channel("m_axi_ar", "addr", "len"),
        ("open reads", f"{COUNTERS_SCOPE}.open_reads"),
        *_channel("m_axi_r", "last", "resp", "data"),
        *_stream("UB write", "reader.tile", *_WRITE),
        *_stream("loader's UB write", "buffer.loader_tile", *_WRITE),
    ),
    "Vector": _unit(
        "vector",
        ("opcode", "vector.sequencer.execute__plan.job.opcode"),
        ("dtype", "vector.sequencer.execute__plan.job.dtype"),
        ("mode", "vector.sequencer.execute__plan.job.mode"),
        ("operation", "vector.sequencer.execute__plan.job.operation"),
        ("cast to", "vector.sequencer.execute__plan.job.result_dtype"),
        *(
            (f"{port} {label}", f"vector.{port}__word__{name}")
            for port in (slot.field for slot in Slot if not slot.is_written)
            for label, name in (("valid", "valid"), ("data", "payload"))
        ),
        ("compare in", "vector.compare.taken_valid"),
        ("compare src0", "vector.compare.taken_src0"),
        ("compare src1", "vector.compare.taken_src1"),
        ("compare out", "vector.compare.decided_valid"),
        ("compare holds", "vector.compare.decided_holds"),
        ("compress", "vector.compress.fsm_state"),
        *_stream("UB write", "vector.dst", *_WRITE),
    ),
    "Writer": _unit(
        "writer",
        *_stream("UB read", "writer.tile__word"),
        ("UB read data", "writer.tile__word__payload"),
        *_addresses("writer"),
        *_channel("m_axi_aw", "addr", "len"),
        *_channel("m_axi_w", "last", "strb", "data"),
        ("open writes", f"{COUNTERS_SCOPE}.open_writes"),
        *_channel("m_axi_b", "resp"),
    ),
    "Faults": [
        ("state", "supervisor.supervising_state"),
        ("cause", "supervisor.cause"),
        ("command", "supervisor.number"),
        ("address or position", "registers.address"),
    ],
    "Registers": [
        *_channel("s_axil_aw", "addr"),
        *_channel("s_axil_w", "data"),
        ("write state", "registers.writing_state"),
        *_channel("s_axil_b", "resp"),
        *_channel("s_axil_ar", "addr"),
        ("read state", "registers.reading_state"),
        *_channel("s_axil_r", "data", "resp"),
    ],
}
