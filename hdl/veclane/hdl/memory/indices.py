"""Taking each lane's index out of a word of the index tensor."""

from amaranth import Cat, Const, Mux, Value
from amaranth.lib import data
from amaranth.utils import exact_log2

from veclane.isa.config import Config
from veclane.isa.types import MAX_BOUNDARY

from ..lib.logic import SIZES, choose
from . import layouts

INDEX_BITS = exact_log2(MAX_BOUNDARY)

#: An index of any type. Unless it is ``overflow``, it equals ``low - negative * 2**32``.
INDEX = data.StructLayout({"low": INDEX_BITS, "negative": 1, "overflow": 1})


def lane_index(config: Config, lane: int, word: Value, size: Value, signed: Value) -> data.View:
    """Index number ``lane`` of ``word``."""
    raws = [word.word_select(lane, 8 << s) for s in layouts.lane_sizes(config, lane)]
    negative = signed & choose(size, [raw[-1] for raw in raws])

    def extended(start: int, stop: int) -> Value:
        sign = negative.replicate(stop - start)
        return choose(size, [raw[start:stop] if len(raw) >= stop else sign for raw in raws])

    overflow = Const(0, 1)
    if len(high := raws[-1][INDEX_BITS:]):
        overflow = (size == SIZES[-1]) & Mux(signed & high[-1], ~high.all(), high.any())
    low = Cat(extended(0, 8), extended(8, 16), extended(16, INDEX_BITS))
    return data.View(INDEX, Cat(low, negative, overflow))
