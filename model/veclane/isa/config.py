"""The parameters that the hardware is built from."""

from dataclasses import dataclass, fields
from numbers import Integral
from typing import Any

import numpy as np

from .types import BLOCK_BYTES

_POWERS_OF_TWO = {
    "width": (8, 256),
    "bus_bytes": (8, 128),
    "lanes": (1, 32),
    "ub_bytes": (1024, 16 * 1024 * 1024),
    "ub_banks": (1, 16),
    "commands_in_flight": (1, 8),
    "address_generators": (1, 2),
    "arithmetic_width": (8, 256),
    "max_burst": (1, 256),
}
_RANGES = {"outstanding": (1, 4096), "address_bits": (24, 63)}
_CACHE_LINES = (2, 4096)
#: The fields that release 0.1 did not have, with the values that describe its hardware.
_BEFORE_ADDED = {"arithmetic": False, "max_burst": 256}


@dataclass(frozen=True, kw_only=True)
class Config:
    """One build of the lane. The defaults are the ``default`` preset."""

    width: int = 32
    """Bytes of an operand that compare and select take each cycle."""
    bus_bytes: int = 32
    """Bytes in a beat of the AXI4 bus, and in a cache line."""
    lanes: int = 8
    """Addresses generated each cycle, for reads and for writes. At most `bus_bytes`."""
    ub_bytes: int = 256 * 1024
    """Size of the unified buffer."""
    ub_banks: int = 4
    """Word-wide banks of the buffer. Each serves one read and one write a cycle."""
    outstanding: int = 256
    """Most AXI4 transactions in flight, in each direction."""
    cache_lines: int = 1024
    """Lines in the read cache, and in the write combiner. With 0, only `reduce` keeps two."""
    address_bits: int = 40
    """Width of a GM address."""
    commands_in_flight: int = 4
    """Commands that the reader, and the writer, overlap to hide the memory latency."""
    address_generators: int = 2
    """With 2, reads and writes stream together. With 1, they take turns."""
    arithmetic: bool = True
    """Whether the lane has `reduce`, `elementwise` and `cast`."""
    arithmetic_width: int = 256
    """Most bytes that `elementwise`, `cast` and `reduce` take each cycle. Fewer save area."""
    max_burst: int = 256
    """The most beats in an AXI4 burst. 16 suits an AXI3 port."""

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if field.name in FLAGS:
                # A register, or a Verilog header, gives it as a number.
                if not isinstance(value, Integral | np.bool_) or value not in (0, 1):
                    raise TypeError(f"{field.name} must be True or False, not {value!r}")
            elif isinstance(value, bool) or not isinstance(value, Integral):
                raise TypeError(f"{field.name} must be an integer, not {value!r}")
            object.__setattr__(self, field.name, (bool if field.name in FLAGS else int)(value))
        for name, limits in _POWERS_OF_TWO.items():
            _require_power_of_two(name, getattr(self, name), *limits)
        for name, (least, most) in _RANGES.items():
            if not least <= (value := getattr(self, name)) <= most:
                raise ValueError(f"{name} must be from {least} to {most}, not {value}")
        if self.cache_lines:
            _require_power_of_two("cache_lines, unless 0,", self.cache_lines, *_CACHE_LINES)
        if self.lanes > self.bus_bytes:
            raise ValueError(
                f"lanes={self.lanes} must be at most bus_bytes={self.bus_bytes}: "
                "a cycle's elements travel in one bus word"
            )
        if self.ub_bytes < (least := 2 * ram_count(self) * ram_bytes(self)):
            raise ValueError(
                f"ub_bytes={self.ub_bytes} must be at least {least}: "
                f"each of ub_banks={self.ub_banks} needs two rows"
            )

    @staticmethod
    def preset(name: str) -> "Config":
        """The configuration called ``tiny``, ``default``, ``wide`` or ``fpga``."""
        if name not in PRESETS:
            raise ValueError(f"unknown preset {name!r}: choose from {', '.join(PRESETS)}")
        return PRESETS[name]

    @staticmethod
    def stored(values: dict[str, Any]) -> "Config":
        """From a file or the registers. A missing field is as in the releases that lacked it."""
        return Config(**_BEFORE_ADDED | values)


#: The fields that are True or False.
FLAGS = [field.name for field in fields(Config) if field.type is bool]


def _require_power_of_two(name: str, value: int, least: int, most: int) -> None:
    if not least <= value <= most or value & (value - 1):
        raise ValueError(f"{name} must be a power of two from {least} to {most}, not {value}")


def ram_bytes(config: Config) -> int:
    """Width of one RAM of the buffer."""
    return min(BLOCK_BYTES, config.width, config.bus_bytes)


def ram_count(config: Config) -> int:
    """RAMs in the buffer. Consecutive runs of ``ram_bytes`` go to consecutive RAMs."""
    return config.ub_banks * max(config.width, config.bus_bytes) // ram_bytes(config)


def command_bus_bytes(config: Config) -> int:
    """Width of the command stream."""
    return min(BLOCK_BYTES, config.bus_bytes)


def pipelines_commands(config: Config) -> bool:
    """Whether the lane spends area on running short commands back to back."""
    return config.commands_in_flight > 2


def is_large(config: Config) -> bool:
    """Whether the lane's blocks lie so far apart that it spends area on registers between them."""
    return config.lanes > 2


def combined_lines(config: Config) -> int:
    """Lines in which the writer combines scattered elements. ``reduce`` needs a few."""
    return max(config.cache_lines, _CACHE_LINES[0] if config.arithmetic else 0)


def has_loader(config: Config) -> bool:
    """Whether a load can overtake a gather. Only a gather that hits leaves the bus idle."""
    return config.cache_lines > 0


PRESETS = {
    "tiny": Config(
        width=8,
        bus_bytes=8,
        lanes=1,
        ub_bytes=16 * 1024,
        ub_banks=2,
        outstanding=128,
        cache_lines=0,
        commands_in_flight=2,
        address_generators=1,
        arithmetic=False,
    ),
    "default": Config(),
    "wide": Config(width=256, bus_bytes=128, lanes=16),
    "fpga": Config(
        width=8,
        bus_bytes=16,
        lanes=4,
        ub_bytes=64 * 1024,
        ub_banks=2,
        cache_lines=512,
        address_bits=32,
        arithmetic_width=8,
    ),
}
