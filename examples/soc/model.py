"""What ``Memory(dram=...)`` predicts for the system's DRAM."""

from collections.abc import Callable
from math import ceil
from pathlib import Path

from system import ADDRESS_BITS, CLOCK_MHZ, PART, PART_BITS
from veclane.sim import Memory

#: DRAM clocks in one of the system's.
_PHASES = 4
_CLOCK_NS = 1000 / (_PHASES * CLOCK_MHZ)
#: The cycles that LiteDRAM's PHY adds to a read, and those of its crossbar and the bridge.
_LATENCY = 6 + 4
_TIMINGS = ("tRCD", "tRP", "tRAS", "tWR", "tFAW", "tRFC", "tREFI")
_GROUP_TIMINGS = ("tCCD", "tRRD", "tWTR")


def data_sheet(name: str) -> int:
    """A timing of the part, in DRAM clocks."""
    clocks, ns = PART.get(name)
    return max(clocks, ceil(ns / _CLOCK_NS))


def controller(name: str) -> int:
    """The same as LiteDRAM applies it: with a margin, and in whole cycles of the system."""
    return _PHASES * getattr(PART.timing_settings, name)


def memory(timing: Callable[[str], int], folder: Path) -> Memory:
    keys = {
        "protocol": "DDR3",
        "bankgroups": 1,
        "banks_per_group": PART.nbanks,
        "rows": PART.nrows,
        "columns": PART.ncols,
        "device_width": PART_BITS,
        "bus_width": PART_BITS,
        "channels": 1,
        "channel_size": 1 << ADDRESS_BITS - 20,
        "address_mapping": "rochrababgco",
        "cmd_queue_size": 8,
        "tCK": _CLOCK_NS,
        "CL": 6,
        "CWL": 5,
        **{name: timing(name) for name in _TIMINGS},
        **{name + group: timing(name) for name in _GROUP_TIMINGS for group in ("_S", "_L")},
    }
    path = folder / f"{timing.__name__}.ini"
    path.write_text("".join(f"{key} = {value}\n" for key, value in keys.items()))
    return Memory(dram=path, clock_mhz=CLOCK_MHZ, latency=_LATENCY)
