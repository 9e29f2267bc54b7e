"""The AXI rules hold, and no write leaves the allocation.

Nothing is assumed of the memory or of the host. A proof is of the preset in its name, at full size,
or else of the one `Config` below.

``ports`` (PDR) leaves out the blocks that feed the bus logic, and lets their outputs be anything.
It proves these rules:

- On AW, W, AR and AXI4-Lite's B and R, ``valid`` and the payload hold until ``ready``, and
  ``valid`` is low after a reset. ``writer`` and ``reader`` repeat this at those units' ports.
- AxCACHE and AxPROT are left out of that payload. They change only two cycles after one in which
  the lane is idle, or at a reset.
- Each accepted response on B and R reaches its unit once, and in order.
- Bursts are INCR, as wide as the bus and not exclusive, with ID 0. The ring reads single words.
- An AXI4-Lite response follows the whole of its request, once, and is never EXOKAY.

``generator``, ``writer`` and ``reader`` prove that a burst is aligned and does not cross 4 KiB, and
the first two that ``wlast`` is high on beat ``awlen`` of each burst and on no other.

Take any writer command, and any byte outside its allocation. No beat of that command strobes that
byte, whatever its fields, indices and data and the other commands are. The byte's address is worked
out from the bus alone: ``awaddr``, the beat's number and ``wstrb``. Each step of the proof assumes
the contract that the one before it proves, from the same text::

    front end ─ jobs.sv ─ address generator ─ requests.sv ─ writer, or reader ─ m_axi

1. ``front-end`` (6-induction), for arbitrary records and units: the writer is offered only jobs
   whose base and strides are whole elements, whose rows fit UB, and whose allocation lies within
   the command's.
2. ``generator`` (1-induction), for such jobs and arbitrary indices: past the range checks, no live
   element and no beat of the command covers the byte. Elements are aligned, and beats form bursts.
   A shared generator gives each unit the requests of its own jobs.
3. ``writer`` (1-induction), for arbitrary data and responses: the command never strobes the byte.
   In ``tiny``, this follows such requests through every stage. The other presets have a
   `WriteGuard`, and their proofs need only the job's allocation. They leave out the look-up and the
   combiner, so they hold with any ``reduce`` and any contents of the RAMs.

These steps rest on the following, and do not prove it:

- The command is the one in the decoder's registers. The intake before it is covered only by the
  queue proofs and by simulation.
- The lane connects the dispatcher, the generator and the writer port to port, and the dispatcher
  offers a job to one unit at a time.
- A command's bursts are those that enter the AXI master after the last command's end and before its
  own. They are the ones that its ``done`` waits for. The bus does not show it.
- Commands and bursts are told apart by counters that repeat after 2^22 - 1. The solvers' result is
  exact for that many after a reset. Later ones follow by an argument: no block can hold two with
  the same count, and the induction starts from any state, so it applies afresh to each.

The cover tasks reach, for ``ports``, a transfer after a stall on each channel, and B and R full and
then empty; for ``front-end``, a rounded allocation and a fault; for ``generator``, the end of a
burst, a kept element after a refused one, and the fault; for ``writer``, a burst beside the
forbidden byte, a completed command, and a guard that refuses a beat and pads a burst; and for
``reader``, a burst that ends with its page.
"""

from functools import cache, partial
from types import SimpleNamespace
from typing import Any

from amaranth.lib.wiring import Out

from veclane.hdl import axi, jobs
from veclane.hdl.frontend.decoder import decoded_layout
from veclane.hdl.frontend.records import layout_of
from veclane.hdl.generate import convert
from veclane.hdl.memory import layouts
from veclane.hdl.memory.generator import AddressGenerator
from veclane.hdl.memory.reader import Reader
from veclane.hdl.memory.writer import Writer
from veclane.hdl.ports import top_signature
from veclane.isa.command import MemoryBody
from veclane.isa.config import PRESETS, Config, combined_lines, pipelines_commands
from veclane.isa.ops import Opcode, Unit
from veclane.isa.registers import ATTRIBUTES
from veclane.sim.design import hierarchy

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


#: The ports that a register sets.
_ATTRIBUTES = [f"m_axi_{name}" for name in ATTRIBUTES]


def _settings(config: Config, **more: Any) -> dict[str, Any]:
    lines = combined_lines(config)
    return {
        **more,
        "config": config,
        "TURN": _TURN_BITS,
        "LEN_BITS": axi.LEN_BITS,
        "Indexing": jobs.Indexing,
        "layouts": SimpleNamespace(
            body=layout_of(MemoryBody),
            decoded=decoded_layout(config),
            actions=layouts.LINE_ACTIONS,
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


def _driven_channels() -> dict[str, list[str]]:
    """The payload ports of each channel whose ``valid`` the lane drives."""
    outputs = [name for name, port in top_signature(SMALL).members.items() if port.flow == Out]
    channels = [name.removesuffix("valid") for name in outputs if name.endswith("valid")]
    payloads = [name for name in outputs if not name.endswith("valid") and name not in _ATTRIBUTES]
    return {
        channel: [name for name in payloads if name.startswith(channel)] for channel in channels
    }


def _front_end(name: str, config: Config) -> SbyProof:
    pipelined = pipelines_commands(config)
    return SbyProof(
        name=f"front-end-{name}",
        design=partial(hierarchy, config),
        properties="front_end.sv",
        settings=_settings(config, Opcode=Opcode, WRITER=Unit.WRITER, pipelined=pipelined),
        kept=("dut.decoder*", "dut.dispatcher", "dut.supervisor"),
        induction=6,
        search=40,
    )


def _generator(name: str, config: Config) -> SbyProof:
    units = (Unit.READER, Unit.WRITER) if config.address_generators == 1 else (Unit.WRITER,)
    return SbyProof(
        name=f"generator-{name}",
        design=cache(lambda: convert(AddressGenerator(config, *units))),
        properties="generator.sv",
        settings=_settings(config, shared=len(units) > 1),
        induction=1,
        search=40,
    )


def _writer(name: str, config: Config) -> SbyProof:
    guarded = combined_lines(config) > 0
    to_the_guard = ("dut.master*", "dut.guard*", "dut.directory", "dut.line_fetcher")
    return SbyProof(
        name=f"writer-{name}",
        design=cache(lambda: convert(Writer(config))),
        properties="writer.sv",
        settings=_settings(config, guarded=guarded),
        kept=to_the_guard if guarded else ("*",),
        induction=1,
        search=24,
    )


PROOFS = [
    *(_front_end(name, config) for name, config in PRESETS.items()),
    _generator("tiny", PRESETS["tiny"]),
    _generator("small", SMALL),
    *(_writer(name, config) for name, config in PRESETS.items()),
    SbyProof(
        name="reader",
        design=cache(lambda: convert(Reader(SMALL))),
        properties="reader.sv",
        settings=_settings(SMALL),
        kept=("dut.lookup", "dut.access_skid", "dut.loader.requests", "dut.master.ar_skid"),
        induction=1,
        search=16,
    ),
    SbyProof(
        name="ports",
        design=partial(hierarchy, SMALL),
        properties="ports.sv",
        settings=_settings(SMALL, channels=_driven_channels(), attributes=_ATTRIBUTES),
        kept=("dut.reader.master*", "dut.writer.master*", "dut.registers*", "dut.ring"),
        search=12,
    ),
]
