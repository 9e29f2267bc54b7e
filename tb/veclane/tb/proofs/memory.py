"""The AXI rules hold, and no write leaves the allocation.

The proof is in three parts. Each assumes the contract that the one before it proves::

    front end ─ jobs.sv ─ address generator ─ requests.sv ─ writer, or reader ─ m_axi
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
from veclane.hdl.memory.bank_scheduler import bank_bytes
from veclane.hdl.memory.generator import AddressGenerator
from veclane.hdl.memory.reader import Reader
from veclane.hdl.memory.writer import Writer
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

#: The instances in the lane's top module.
_BLOCKS = (
    *("intake", "decoder", "dispatcher", "supervisor", "vector", "reader", "writer"),
    *("counters", "registers", "reader_generator", "writer_generator", "buffer"),
)
_BESIDE_THE_JOB = (
    "dut.dispatcher.scalars",
    *(f"dut.dispatcher.{unit.name.lower()}_scoreboard" for unit in Unit),
)
#: What feeds the bus logic of the writer and the reader.
_UPSTREAM = ("dut.writer.combiner", "dut.reader.planned", "dut.reader.data_array")


def _settings(config: Config) -> dict[str, Any]:
    lines = combined_lines(config)
    return {
        "config": config,
        "TURN": _TURN_BITS,
        "LEN_BITS": axi.LEN_BITS,
        "Indexing": jobs.Indexing,
        "bank_bytes": bank_bytes(config),
        "layouts": SimpleNamespace(
            body=layout_of(MemoryBody),
            job=jobs.memory_job(config),
            rules=jobs.address_rules(config),
            row=layouts.row(config),
            group=layouts.group(config),
            addressed=layouts.addressed(config),
            request=layouts.request(config),
            access=layouts.access(config, lines),
            loaded_access=layouts.loaded_access(config, lines),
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


def _all_but(*kept: str) -> tuple[str, ...]:
    return tuple(f"dut.{block}" for block in _BLOCKS if block not in kept)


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
        name="writer",
        design=lambda: convert(Writer(SMALL)),
        properties="writer.sv",
        settings=_settings(SMALL),
        induction=1,
        search=36,
    ),
    SbyProof(
        name="reader",
        design=lambda: convert(Reader(SMALL)),
        properties="reader.sv",
        settings=_settings(SMALL),
        induction=1,
        search=16,
    ),
    SbyProof(
        name="front-end",
        design=_lane,
        properties="front_end.sv",
        settings={**_settings(SMALL), "Opcode": Opcode, "WRITER": Unit.WRITER},
        cut=_all_but("decoder", "dispatcher", "supervisor") + _BESIDE_THE_JOB,
        induction=6,
        search=40,
    ),
    SbyProof(
        name="ports",
        design=_lane,
        properties="ports.sv",
        settings={"channels": _driven_channels()},
        cut=_all_but("reader", "writer", "registers") + _UPSTREAM,
        search=12,
    ),
]
