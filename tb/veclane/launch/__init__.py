"""What the Triton and Ascend C front ends share.

The host plays the scalar processor. It writes each launch's commands into a `CommandStream`, and
a `Device` runs that stream on the RTL and keeps a `Launch` as its record.
"""

from .device import Device, Launch
from .errors import OutOfBounds, ProgramError, Unsupported
from .stream import MAX_COMMANDS, SCALAR_BYTES, CommandStream, whole_blocks

__all__ = [
    "MAX_COMMANDS",
    "SCALAR_BYTES",
    "CommandStream",
    "Device",
    "Launch",
    "OutOfBounds",
    "ProgramError",
    "Unsupported",
    "whole_blocks",
]
