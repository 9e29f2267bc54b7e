"""The subset of AXI4 that the lane uses, as streams.

Every burst is INCR, aligned and as wide as the bus, with ID 0.
"""

from amaranth.lib import stream, wiring
from amaranth.lib.data import StructLayout
from amaranth.lib.wiring import In, Out

from veclane.isa.config import Config
from veclane.isa.registers import ADDRESS_BITS, REGISTER_BITS

#: No burst may cross a multiple of this.
_PAGE_BYTES = 4096
LEN_BITS = 8

RESPONSE = StructLayout({"error": 1})


def most_beats(config: Config) -> int:
    return min(config.max_burst, _PAGE_BYTES // config.bus_bytes)


def burst_layout() -> StructLayout:
    """A beat's place in its burst. ``len``, the beats that follow, is valid with ``first``."""
    return StructLayout({"first": 1, "last": 1, "len": LEN_BITS})


def request_layout(config: Config) -> StructLayout:
    return StructLayout({"address": config.address_bits, "len": LEN_BITS})


def read_beat_layout(config: Config) -> StructLayout:
    return StructLayout({"data": 8 * config.bus_bytes, "error": 1, "last": 1})


def write_beat_layout(config: Config) -> StructLayout:
    return StructLayout({"data": 8 * config.bus_bytes, "strobe": config.bus_bytes, "last": 1})


def read_channels(config: Config) -> wiring.Signature:
    return wiring.Signature(
        {
            "ar": Out(stream.Signature(request_layout(config))),
            "r": In(stream.Signature(read_beat_layout(config))),
        }
    )


def write_channels(config: Config) -> wiring.Signature:
    return wiring.Signature(
        {
            "aw": Out(stream.Signature(request_layout(config))),
            "w": Out(stream.Signature(write_beat_layout(config))),
            "b": In(stream.Signature(RESPONSE)),
        }
    )


#: The AXI4-Lite channels, as the master sees them.
LITE = wiring.Signature(
    {
        "aw": Out(stream.Signature(StructLayout({"address": ADDRESS_BITS}))),
        "w": Out(stream.Signature(StructLayout({"data": REGISTER_BITS, "strobe": 4}))),
        "b": In(stream.Signature(RESPONSE)),
        "ar": Out(stream.Signature(StructLayout({"address": ADDRESS_BITS}))),
        "r": In(stream.Signature(StructLayout({"data": REGISTER_BITS, "error": 1}))),
    }
)
