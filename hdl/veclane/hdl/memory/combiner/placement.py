"""Where each byte of a line lies in the banks, and each lane's bytes in their places."""

from collections.abc import Sequence
from operator import xor
from typing import Any

from amaranth import Cat, Const, Module, Mux, Value
from amaranth.utils import exact_log2

from veclane.isa.config import Config

from ...lib.logic import SIZES, choose, cut, named, ones_below, scaled, tree
from .. import layouts

_NARROWEST_BANK = 4
_WIDEST_ELEMENT = 1 << SIZES[-1]


def bank_bytes(config: Config) -> int:
    """Each line is spread over the banks, of which there is one for each lane if they fit."""
    return max(_NARROWEST_BANK, config.bus_bytes // config.lanes)


def bank_count(config: Config) -> int:
    return config.bus_bytes // bank_bytes(config)


def skew(config: Config, line_set: Value, update: Any) -> Value:
    """What to XOR with an offset in a line to find its place in the banks.

    It is a hash of the set, so the same word of different lines is mostly in different banks. It
    is a multiple of the element size, so an element stays whole. Beats use every bank anyway.
    """
    bits, inside = exact_log2(bank_count(config)), exact_log2(bank_bytes(config))
    bank = tree(xor, (line_set[at : at + bits] for at in range(0, len(line_set), bits + 1)))
    amount = bank.shift_left(inside) | Const(0, layouts.offset_bits(config))
    return Mux(update.beat, 0, Cat(amount[:2], amount[2] & (update.size != 3), amount[3:]))


def skewed(m: Module, name: str, config: Config, line: Value, amount: Value) -> Value:
    """Move each bank's share of ``line`` as `skew` says. Doing that twice moves it back."""
    banks = range(bank_count(config))
    width = len(line) // len(banks)
    for level, swap in enumerate(amount[exact_log2(bank_bytes(config)) :]):
        # Each bank reads the line, and Amaranth would walk all that it is made of for each.
        line = named(m, f"{name}_level{level}", line)
        line = Mux(swap, Cat(line.word_select(n ^ 1 << level, width) for n in banks), line)
    return line


def lane_words(config: Config, update: Any) -> list[Value]:
    """Each lane's element, repeated. Lane 0's fills a line, and may be a beat instead."""
    words = []
    for lane in range(config.lanes):
        sizes = layouts.lane_sizes(config, lane)
        elements = [update.data.word_select(lane, 8 << size) for size in sizes]
        repeated = [element.replicate(len(elements[-1]) // len(element)) for element in elements]
        words.append(choose(update.size, repeated))
    return [Mux(update.beat, update.data, widened(words[0], len(update.data))), *words[1:]]


def lane_strobes(config: Config, update: Any, places: Sequence[Value]) -> list[Value]:
    """The bytes of a line that each lane writes, if its element starts at its entry of places."""
    size = config.bus_bytes
    ones = choose(update.size, [(1 << (1 << s)) - 1 for s in SIZES])
    strobes = [
        ((ones << place[:3])[:_WIDEST_ELEMENT] << scaled(place[3:], _WIDEST_ELEMENT))[:size]
        for place in places
    ]
    of_beat = ones_below(update.offset + update.bytes, size) & ~ones_below(update.offset, size)
    strobes[0] = Mux(update.beat, of_beat, strobes[0])
    return [Mux(served, strobe, 0) for served, strobe in zip(update.served, strobes, strict=True)]


def widened(word: Value, bits: int) -> Value:
    return word.replicate(bits // len(word))


def strobed(word: Value, strobe: Value) -> Value:
    """``word``, with zeros in the bytes that are not written.

    Before a register, Yosys makes such a multiplexer the flip-flops' own reset.
    """
    return Cat(Mux(bit, byte, 0) for bit, byte in zip(strobe, cut(word, 8), strict=True))


def overwritten(same_place: Sequence[Value], served: Value) -> Value:
    """The lanes whose element a higher lane writes too. The last write wins."""
    return Cat((served & row)[n + 1 :].any() for n, row in enumerate(same_place))
