"""The AXI rules hold, and no write leaves the allocation.

These proofs are of the one `Config` below. It has two lanes, a cache and two banks in the write
combiner, like ``default`` but smaller. Nothing is assumed of the memory or of the host.

``ports`` (PDR) leaves out the blocks that feed the bus logic, and lets their outputs be anything.
It proves these rules:

- On AW, W, AR and AXI4-Lite's B and R, ``valid`` and the payload hold until ``ready``, and
  ``valid`` is low after a reset. ``writer`` and ``reader`` repeat this with those units in place.
- Each accepted response on B and R reaches its unit once, and in order.
- Bursts are INCR, as wide as the bus and not exclusive, with ID 0.
- An AXI4-Lite response follows the whole of its request, once, and is never EXOKAY.

``generator``, ``writer`` and ``reader`` prove that a burst is aligned and does not cross 4 KiB, and
the first two that ``wlast`` is high on beat ``awlen`` of each burst and on no other.

Take any writer command, and any byte outside its allocation. No beat of that command strobes that
byte, whatever its fields, indices and data and the other commands are. The byte's address is worked
out from the bus alone: ``awaddr``, the beat's number and ``wstrb``. The proof has three steps, and
each assumes the contract that the one before it proves, from the same text::

    front end ─ jobs.sv ─ address generator ─ requests.sv ─ writer, or reader ─ m_axi

1. ``front-end`` (6-induction), for arbitrary records and units: the writer is offered only jobs
   whose base and strides are whole elements, whose rows fit UB, and whose allocation lies within
   the command's.
2. ``generator`` (1-induction), for such jobs and arbitrary indices: past the range checks, no live
   element and no beat of the command covers the byte. Elements are aligned, and beats form bursts.
3. ``writer`` (1-induction), for such requests and arbitrary data and responses: through the tags,
   the bank scheduler, the combiner and the AXI master, the command never strobes the byte.

These steps rest on the following, and do not prove it:

- The command is the one in the decoder's registers. The intake before it is covered only by the
  queue proofs and by simulation.
- The lane connects the generator and the writer port to port.
- ``generator`` is about one arbitrary command, so ``writer`` assumes alignment of them all.
- A command's bursts are those that enter the AXI master before its end does. The bus does not
  show it.
- Commands and bursts are told apart by counters that repeat after 2^22 - 1. The solvers' result is
  exact for that many after a reset. Later ones follow by an argument: no block can hold two with
  the same count, and the induction starts from any state, so it applies afresh to each.

The cover tasks reach, for ``ports``, a transfer after a stall on each channel, and B and R full and
then empty; for ``front-end``, a rounded allocation and a fault; for ``generator``, the end of a
burst, a kept element after a refused one, and the fault; for ``writer``, a burst and a combined
line beside the forbidden byte, and a completed command; and for ``reader``, a burst that ends with
its page.
"""

from functools import cache
from types import SimpleNamespace
from typing import Any

from amaranth.lib.wiring import Out

from veclane.hdl import axi, jobs
from veclane.hdl.frontend.records import layout_of
from veclane.hdl.generate import convert, verilog
from veclane.hdl.hierarchy import Verilog
from veclane.hdl.memory import layouts
from veclane.hdl.memory.generator import AddressGenerator
from veclane.hdl.memory.reader import Reader
from veclane.hdl.ports import top_signature
from veclane.isa.command import MemoryBody
from veclane.isa.config import Config, combined_lines
from veclane.isa.ops import Opcode, Unit

from .sby import SbyProof

#: The least that has lanes side by side, a cache, and banks in the write combiner.
SMALL = Config(
    width=8,
    bus_bytes=8,
    lanes=2,
    ub_bytes=1024,
    ub_banks=1,
    outstanding=2,
    cache_lines=2,
    address_bits=24,
    commands_in_flight=2,
)


#: Of the counter that tells commands apart: an n for which x^n + x^(n-1) + 1 is primitive.
_TURN_BITS = 22


def _settings(config: Config) -> dict[str, Any]:
    lines = combined_lines(config)
    return {
        "config": config,
        "TURN": _TURN_BITS,
        "LEN_BITS": axi.LEN_BITS,
        "Indexing": jobs.Indexing,
        "layouts": SimpleNamespace(
            body=layout_of(MemoryBody),
            job=jobs.memory_job(config),
            rules=jobs.address_rules(config),
            row=layouts.row(config),
            group=layouts.group(config),
            addressed=layouts.addressed(config),
            request=layouts.request(config),
            access=layouts.access(config, lines),
            write_beat=layouts.write_beat(config),
            burst=axi.burst_layout(),
            axi_address=axi.request_layout(config),
            bus_beat=axi.write_beat_layout(config),
            line_bits=layouts.line_bits(config),
        ),
    }


@cache
def _lane() -> Verilog:
    return verilog(SMALL)


def _driven_channels() -> dict[str, list[str]]:
    """The payload ports of each channel whose ``valid`` the lane drives."""
    outputs = [name for name, port in top_signature(SMALL).members.items() if port.flow == Out]
    channels = [name.removesuffix("valid") for name in outputs if name.endswith("valid")]
    return {
        channel: [
            name for name in outputs if name.startswith(channel) and name != f"{channel}valid"
        ]
        for channel in channels
    }


PROOFS = [
    SbyProof(
        name="generator",
        design=lambda: convert(AddressGenerator(SMALL, Unit.WRITER)),
        properties="generator.sv",
        settings=_settings(SMALL),
        induction=1,
        search=40,
    ),
    SbyProof(
        name="reader",
        design=lambda: convert(Reader(SMALL)),
        properties="reader.sv",
        settings=_settings(SMALL),
        kept=("dut.lookup", "dut.access_skid", "dut.loader.requests", "dut.master.ar_skid"),
        induction=1,
        search=16,
    ),
    SbyProof(
        name="front-end",
        design=_lane,
        properties="front_end.sv",
        settings={**_settings(SMALL), "Opcode": Opcode, "WRITER": Unit.WRITER},
        kept=("dut.decoder*", "dut.dispatcher", "dut.supervisor"),
        induction=6,
        search=40,
    ),
    SbyProof(
        name="ports",
        design=_lane,
        properties="ports.sv",
        settings={"channels": _driven_channels()},
        kept=("dut.reader.master*", "dut.writer.master*", "dut.registers*"),
        search=12,
    ),
]
