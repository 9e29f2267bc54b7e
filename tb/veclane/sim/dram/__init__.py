"""A DRAM behind the timed memory, simulated command by command.

A `Device` is `built_in`, or read from an `ini` file. `rules` turns its timings into delays between
commands, and `model` hands those to the SystemVerilog: ``port.sv`` cuts AXI bursts into requests,
``controller.sv`` queues and reorders them, and ``banks.sv`` holds each command to the rules.
"""

import os
from pathlib import Path

from veclane.io.names import same_name

from .built_in import DEVICES
from .device import Device
from .ini import read_device

__all__ = ["DEVICES", "Device", "find_device"]


def find_device(name_or_path: str) -> tuple[str, Device]:
    """A device, with its built-in name or else its path. A name wins over a file of that name."""
    for name, device in DEVICES.items():
        if same_name(name, name_or_path):
            return name, device
    if not os.path.exists(name_or_path) or os.path.isdir(name_or_path):
        raise ValueError(
            f"dram must be one of {', '.join(DEVICES)}, or the path of a DRAMsim3 .ini file, "
            f"and there is no file {name_or_path!r}"
        )
    return name_or_path, read_device(Path(name_or_path))
