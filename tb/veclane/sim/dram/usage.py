"""What a run asked of the DRAM."""

from collections.abc import Iterable, Mapping

from veclane.isa.command import Command
from veclane.isa.config import Config
from veclane.isa.footprint import element_count
from veclane.isa.ops import Unit

from .device import Device


def usage(
    device: Device, config: Config, seen: Mapping[str, int], commands: Iterable[Command]
) -> dict[str, float]:
    """`Result.dram`, from what the harness has ``seen`` of the ``commands`` that completed."""
    heads = ((command.head, element_count(command)) for command in commands)
    reading = ((h, n) for h, n in heads if h.opcode.unit is Unit.READER or h.reduction)
    accesses, row_hits = seen["dram_accesses"], seen["dram_row_hits"]
    return {
        "accesses": accesses,
        "row_hits": row_hits,
        "row_hit_rate": row_hits / max(accesses, 1),
        "bytes_fetched": seen["dram_reads"] * device.burst_bytes,
        "bytes_delivered": seen["read_beats"] * config.bus_bytes,
        "bytes_used": sum(count * head.dtype.itemsize for head, count in reading),
        "bytes_written": seen["dram_writes"] * device.burst_bytes,
    }


def describe_usage(figures: Mapping[str, float]) -> list[str]:
    """The lines of a profile. There are none without a DRAM."""
    hits = "DRAM row hits: {row_hits:,} of {accesses:,} accesses ({row_hit_rate:.0%})."
    traffic = (
        "DRAM bytes: {bytes_fetched:,} fetched, {bytes_delivered:,} delivered on the bus, "
        "{bytes_used:,} used by commands; {bytes_written:,} written."
    )
    return [line.format_map(figures) for line in (hits, traffic) if figures]
