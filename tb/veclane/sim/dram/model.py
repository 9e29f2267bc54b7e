"""The DRAM model's SystemVerilog, and the values that make it one device.

A device is set at run time, so one build of a simulator serves them all.
"""

from pathlib import Path

from veclane.io.templates import render

from . import device as limits
from .built_in import DEVICES
from .device import Device
from .rules import delays

_FEMTOSECONDS_A_NS = 10**6


def parameters(device: Device, clock_mhz: float) -> dict[str, int]:
    """The variables of `text` to set, by name."""
    values = {rule.name: clocks for rule, clocks in delays(device).items()}
    position = 0
    for name, size in device.address_fields.items():
        values |= {f"{name}_shift": position, f"{name}_mask": size - 1}
        position += _log2(size)
    return values | {
        **_refresh(device),
        "cycle_femtoseconds": round(1000 / clock_mhz * _FEMTOSECONDS_A_NS),
        "clock_femtoseconds": round(device.tCK * _FEMTOSECONDS_A_NS),
        "burst_bytes": device.burst_bytes,
        "read_to_data": device.AL + device.CL + device.burst_clocks,
        "four_activate_window": device.tFAW,
        "thirty_two_activate_window": device.t32AW * device.is_gddr,
        "channels": device.channels,
        "group_shift": _log2(device.rank_banks // device.groups),
        "rank_shift": _log2(device.rank_banks),
        "channel_shift": _log2(device.channel_banks),
        "pool_shift": _log2(device.rank_banks) * (device.queue_structure == "PER_RANK"),
        "command_queue_size": device.cmd_queue_size,
        "transaction_queue_size": device.trans_queue_size,
        "has_write_queue": int(not device.unified_queue),
        "closes_rows": int(device.row_buf_policy == "CLOSE_PAGE"),
        "has_two_command_buses": int(device.is_hbm and device.hbm_dual_cmd),
    }


def text() -> str:
    """A part of the harness's module."""
    any_device = DEVICES["hbm2"]
    return render(
        Path(__file__).with_name("port.sv"),
        parameters=parameters(any_device, 1),
        rules=delays(any_device),
        limits=limits,
    )


def _refresh(device: Device) -> dict[str, int]:
    """A channel's banks take turns, so many at a time."""
    banks, interval, clocks = {
        "RANK_LEVEL_SIMULTANEOUS": (device.channel_banks, device.tREFI, device.tRFC),
        "RANK_LEVEL_STAGGERED": (device.rank_banks, device.tREFI // device.ranks, device.tRFC),
        "BANK_LEVEL_STAGGERED": (1, device.tREFIb, device.tRFCb),
    }[device.refresh_policy]
    return {"refresh_banks": banks, "refresh_interval": interval, "refresh_clocks": clocks}


def _log2(power: int) -> int:
    return power.bit_length() - 1
