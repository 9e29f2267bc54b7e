"""Taking each lane's index out of a word of the index tensor."""

from amaranth import Cat, Const, Mux, Value
from amaranth.lib import data
from amaranth.utils import exact_log2

from veclane.isa.config import Config
from veclane.isa.types import MAX_BOUNDARY

from ..lib.logic import choose
from . import layouts

INDEX_BITS = exact_log2(MAX_BOUNDARY)

#: An index of any type. Unless it is ``overflow``, it equals ``low - negative * 2**32``.
INDEX = data.StructLayout({"low": INDEX_BITS, "negative": 1, "overflow": 1})


def narrowest_span(config: Config) -> int:
    """Lanes that every group can use, whatever its types."""
    return min(config.lanes, config.bus_bytes // 8)


def lane_index(
    config: Config, lane: int, word: Value, position: Value, size: Value, signed: Value
) -> data.View:
    """The index in ``word`` that is ``lane`` past ``position``, a multiple of the span."""
    known_bits = max(lane.bit_length(), exact_log2(narrowest_span(config)))
    options = []
    for s in layouts.lane_sizes(config, lane):
        places = range(lane, config.bus_bytes >> s, 1 << known_bits)
        raw = choose(position[known_bits:], [word.word_select(n, 8 << s) for n in places])
        options.append(_extended(raw, signed))
    return data.View(INDEX, choose(size, options))


def _extended(raw: Value, signed: Value) -> Value:
    negative = signed & raw[-1]
    if len(raw) <= INDEX_BITS:
        return Cat(raw, negative.replicate(INDEX_BITS - len(raw) + 1), Const(0, 1))
    high = raw[INDEX_BITS:]
    return Cat(raw[:INDEX_BITS], negative, Mux(negative, ~high.all(), high.any()))
