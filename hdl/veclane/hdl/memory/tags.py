"""The tags of a direct-mapped cache that every lane looks up at once."""

from operator import xor
from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..lib.logic import named, tree
from ..lib.ram import Ram


def hashed(line: Value, set_bits: int) -> Value:
    """A line's *key*: its number, with all higher digits folded into the low ones, the set.

    Folding spreads strides that are a power of two over the sets. Keys differ if lines do, and
    the key of a key is the line again.
    """
    if set_bits == 0:
        return line
    digits = (line[at : at + set_bits] for at in range(0, len(line), set_bits))
    return Cat(tree(xor, digits), line[set_bits:])


class Tags(wiring.Component):
    """One copy of the tags for each lane.

    With ``move``, each lane whose ``look`` bit is set starts to look up its ``next_keys``. From
    the next cycle on, with the same keys in ``keys``, ``hit`` and ``occupied`` describe its set
    after every insertion so far, this cycle's ``inserting`` included. That insertion takes effect
    with ``commit``.

    ``expire`` empties the cache, by starting a new epoch: a tag counts only in its own. Each expiry
    also erases one set, so no tag survives until its epoch comes round again. After reset, while
    ``clearing``, the epoch makes one such round.
    """

    move: Signal
    look: Signal
    next_keys: Any
    keys: Any
    hit: Signal
    occupied: Signal
    inserting: Signal
    inserted: Signal
    commit: Signal
    expire: Signal
    clearing: Signal

    def __init__(self, *, lanes: int, key_bits: int, set_bits: int) -> None:
        self._set_bits = set_bits
        keys = data.ArrayLayout(key_bits, lanes)
        super().__init__(
            {
                "move": In(1),
                "look": In(lanes),
                "next_keys": In(keys),
                "keys": In(keys),
                "hit": Out(lanes),
                "occupied": Out(lanes),
                "inserting": In(1),
                "inserted": In(key_bits),
                "commit": In(1),
                "expire": In(1),
                "clearing": Out(1, init=1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        bits = self._set_bits

        epoch = Signal(bits)
        erasing = named(m, "erasing", self.expire | self.clearing)
        with m.If(erasing):
            m.d.sync += epoch.eq(epoch + 1)
        with m.If(epoch.all()):
            m.d.sync += self.clearing.eq(0)

        insert = named(m, "insert", self.inserting & self.commit)

        def effect(key: Value) -> tuple[Value, Value]:
            """Whether ``inserted`` goes into the set of ``key``, and that key's state then."""
            new = self.inserted
            return new[:bits] == key[:bits], Cat(new[bits:] == key[bits:], 1)

        entry = named(m, "entry", Cat(self.inserted[bits:], epoch, ~erasing))
        where = named(m, "where", Mux(erasing, epoch, self.inserted[:bits]))
        states = []
        for n, (key, next_key) in enumerate(zip(self.keys, self.next_keys, strict=True)):
            m.submodules[f"copy{n}"] = ram = Ram(width=len(entry), depth=1 << bits)
            m.d.comb += [
                ram.wr_en.eq(erasing | insert),
                ram.wr_addr.eq(where),
                ram.wr_data.eq(entry),
                ram.rd_en.eq(self.move & self.look[n]),
                ram.rd_addr.eq(next_key[:bits]),
            ]
            tag, stamp = ram.rd_data[: len(key) - bits], ram.rd_data[len(key) - bits :]
            current = stamp == Cat(epoch, 1)
            stored = Cat(current & (tag == key[bits:]), current)

            # The RAM has not seen the insertion of the look-up's own cycle, or any since.
            is_stale = Signal(name=f"is_stale{n}")
            kept = Signal(2, name=f"kept{n}", reset_less=True)
            known = named(m, f"known{n}", Mux(is_stale, kept, stored))
            replaces, replaced = effect(key)
            states.append(named(m, f"state{n}", Mux(self.inserting & replaces, replaced, known)))
            with m.If(self.move):
                replaces, replaced = effect(next_key)
                m.d.sync += [is_stale.eq(insert & replaces), kept.eq(replaced)]
            with m.Else():
                m.d.sync += [is_stale.eq(1), kept.eq(Mux(self.commit, states[-1], known))]

        m.d.comb += [
            self.hit.eq(Cat(state[0] for state in states)),
            self.occupied.eq(Cat(state[1] for state in states)),
        ]
        return m
