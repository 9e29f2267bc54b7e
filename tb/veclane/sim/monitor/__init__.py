"""The bus monitor: one Verilog module that watches the lane's ports in every simulation.

At the first cycle that breaks a rule, it prints a line for each and ends the simulation. The
rules ``stable``, ``known``, ``last`` and ``response`` hold the bench's side of each bus too.

For ``waits``, a write's first beat is due once its address is offered, and its address once a beat
is. An AXI4-Lite response is due once its request is taken. No port shows when a read's address, a
later beat or the answer to a push is due: the ready-after-valid slave and the watchdog find those.

For ``allocation``, the monitor reads each command from the stream, its pushes or its fetches.
A fetch must be of the next word of the ring, before the tail. Any other access
goes to the oldest command that allows it, and ends all that must be over by then. ``irq``, a reset,
or a read of STATUS without BUSY ends them all. So a stray access can pass only inside the
allocation of another command of that unit, which is queued or not yet known to be over. There the
comparison with the model is the second guard.
"""

from functools import cache
from pathlib import Path

from veclane.io.templates import render
from veclane.isa.command import Axis, Head, MemoryBody
from veclane.isa.config import Config, command_bus_bytes, has_loader
from veclane.isa.ops import Opcode, Unit
from veclane.isa.record import RECORD_BYTES
from veclane.isa.registers import (
    ATTRIBUTES,
    REGISTER_BITS,
    REGISTERS,
    RING_COUNT_MODULUS,
    Mode,
    Status,
)
from veclane.isa.sparse import PAGE_BYTES
from veclane.isa.types import MAX_RANK

MODULE = "veclane_monitor"
#: Cycles for which a valid that is due may stay low while its ready is low too.
VALID_TIMEOUT = 256

_REQUEST = ("id", "addr", "len", "size", "burst", "lock", "cache", "prot")
#: The payload of each channel. Responses come first: they may answer only earlier cycles.
CHANNELS = {
    "s_axil_b": ("resp",),
    "s_axil_r": ("data", "resp"),
    "m_axi_b": ("id", "resp"),
    "m_axi_r": ("id", "data", "resp", "last"),
    "m_axi_ar": _REQUEST,
    "m_axi_aw": _REQUEST,
    "m_axi_w": ("data", "strb", "last"),
    "s_axil_ar": ("addr", "prot"),
    "s_axil_aw": ("addr", "prot"),
    "s_axil_w": ("data", "strb"),
    "s_axis_cmd_t": ("data", "last"),
}


@cache
def verilog(config: Config) -> str:
    """The module, which has no ports, and names the lane's as ``veclane.PORT``."""
    constants = {
        "BUS_BYTES": config.bus_bytes,
        "STREAM_BYTES": command_bus_bytes(config),
        "REGISTER_BYTES": REGISTER_BITS // 8,
        "RECORD_BYTES": RECORD_BYTES,
        "PAGE_BYTES": PAGE_BYTES,
        "MAX_RANK": MAX_RANK,
        "READER_SLOTS": config.commands_in_flight if has_loader(config) else 1,
        "VALID_TIMEOUT": VALID_TIMEOUT,
        "BUSY": Status.BUSY.value,
        "FAULT": Status.FAULT.value,
        "DONE_IRQ": Mode.DONE_IRQ.value,
        "MAX_BURST": config.max_burst,
        "ADDRESS_BITS": config.address_bits,
        "RING_COUNT_MODULUS": RING_COUNT_MODULUS,
        **{name: register.offset for name, register in REGISTERS.items()},
    }
    fields = Head.layout() | MemoryBody.layout() | Axis.layout() | ATTRIBUTES
    return render(
        Path(__file__).with_name("monitor.sv"),
        module=MODULE,
        constants=constants,
        channels=CHANNELS,
        field={name: f"{place.offset}+:{place.width}" for name, place in fields.items()},
        opcodes={unit.name: [op.value for op in Opcode if op.unit is unit] for unit in Unit},
    )
