"""Deciding which elements share a line, and which lines must cross the bus."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import stream
from amaranth.lib.wiring import In, Out

from veclane.isa.config import Config

from ..lib.logic import count_ones, lowest_one, named, one_hot_choose, pairs
from ..lib.pipeline import Pipeline
from ..lib.streams import Stage, Stream, fires, is_free, link
from . import layouts
from .allocation import AllocationCredits
from .tags import Tags, hashed


class Lookup(Stage):
    """Turn each request into accesses, one a cycle, against the tags of a cache of ``lines`` lines.

    A tag changes here, at once, while the line's data follows later, in access order. So a look-up
    never waits for memory. With no lines, only the lanes of one request share a line. Latency is
    four cycles. ``hits`` and ``misses`` count the elements that each access serves.

    A cache takes one ``policy`` for each command. One that ``writes`` may decline to allocate.
    """

    policy: Stream
    clearing: Signal
    hits: Signal
    misses: Signal

    def __init__(self, config: Config, *, lines: int, writes: bool) -> None:
        self._config, self._set_bits, self._writes = config, layouts.set_bits(lines), writes
        super().__init__(
            layouts.request(config),
            layouts.access(config, lines),
            policy=In(stream.Signature(layouts.POLICY)),
            clearing=Out(1),
            hits=Out(range(config.lanes + 1)),
            misses=Out(1),
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, request, set_bits = self._config, self.i.p, self._set_bits
        word_bits = layouts.offset_bits(config)

        is_open = Signal() if set_bits else Const(1)
        entering = link("entering", **request.shape().members, reduces=1)
        m.d.comb += [
            entering.valid.eq(self.i.valid & is_open),
            entering.p.eq(Cat(request, self.policy.p.reduces)),
            self.i.ready.eq(entering.ready & is_open),
        ]

        resolving = link("resolving", unused=0)
        with Pipeline(m, entering, resolving) as pipe:
            keyed = pipe.stage(
                "keyed",
                keys=[hashed(address[word_bits:], set_bits) for address in request.address],
                offsets=[address[:word_bits] for address in request.address],
                live=request.live | (request.beat & entering.p.reduces),
            )
            # Comparing the keys here, away from the tags' comparators, spreads out the wiring.
            looked = pipe.stage(
                "looked",
                same_set=pairs(keyed.keys, lambda a, b: a[:set_bits] == b[:set_bits]),
                same_tag=pairs(keyed.keys, lambda a, b: a[set_bits:] == b[set_bits:]),
            )
            related = pipe.stage("related")
            coalescer = _Coalescer(m, config.lanes, related, resolving, self.o)
            hit = occupied = Const(0, config.lanes)
            if set_bits:
                tags = self._add_tags(m, pipe, keyed, looked, coalescer)
                hit, occupied = tags.hit, tags.occupied
                is_empty = ~Cat(keyed.valid, looked.valid, related.valid).any()
                m.d.comb += tags.expire.eq(self._admit(m, is_open, is_empty))
            if set_bits and self._writes:
                self._add_credits(m, coalescer, restart=~is_open)
            coalescer.start(pipe.advance & looked.valid, looked.live, hit, occupied)
            self._emit(m, related, coalescer)
        return m

    def _admit(self, m: Module, is_open: Value, is_empty: Value) -> Value:
        """Let one command in at a time. Returns when lines expire: with no look-up under way."""
        policy = self.policy
        opens = policy.valid & ~is_open & ~self.clearing & (is_empty | ~policy.p.expire)
        m.d.comb += policy.ready.eq(fires(self.i) & self.i.p.end)
        m.d.sync += is_open.eq((is_open | opens) & ~policy.ready)
        return opens & policy.p.expire

    def _add_credits(self, m: Module, coalescer: "_Coalescer", restart: Value) -> None:
        m.submodules.credits = credits = AllocationCredits(self._config, lines=1 << self._set_bits)
        opens_set = coalescer.inserts & ~coalescer.evicts
        m.d.comb += [
            credits.restart.eq(restart),
            credits.spend.eq(coalescer.go & opens_set),
            credits.hits.eq(Mux(coalescer.go, coalescer.hitting, 0)),
            coalescer.may_allocate.eq(credits.any_left | coalescer.request.reduces),
        ]

    def _add_tags(self, m: Module, pipe: Pipeline, keyed: Any, looked: Any, coalescer: Any) -> Tags:
        m.submodules.tags = tags = Tags(
            lanes=self._config.lanes,
            key_bits=layouts.line_bits(self._config),
            set_bits=self._set_bits,
        )
        m.d.comb += [
            tags.move.eq(pipe.advance),
            tags.look.eq(Mux(keyed.valid, keyed.live, 0)),
            tags.next_keys.eq(Cat(keyed.keys)),
            tags.keys.eq(Cat(looked.keys)),
            tags.inserting.eq(coalescer.inserts),
            tags.inserted.eq(coalescer.key),
            tags.commit.eq(coalescer.go),
            self.clearing.eq(tags.clearing),
        ]
        return tags

    def _emit(self, m: Module, request: Any, coalescer: "_Coalescer") -> None:
        access, set_bits = self.o.p, self._set_bits
        key = Signal.like(coalescer.key, reset_less=True)
        m.d.comb += access.line.eq(hashed(key, set_bits))
        m.d.comb += access.set.eq(key[:set_bits])

        decided = {
            "first": coalescer.first,
            "final": coalescer.final,
            "replace": coalescer.missing.any(),
            "served": coalescer.served,
            "fresh": coalescer.fresh,
            "occupied": coalescer.evicts,
            "no_allocate": coalescer.missing.any() & ~coalescer.inserts,
            "sets": Cat(lane_key[:set_bits] for lane_key in request.keys),
            "offsets": Cat(request.offsets),
        }
        registers = {
            name: Signal.like(access[name], name=f"access_{name}", reset_less=True)
            for name in access.shape().members
            if name not in ("line", "set")
        }
        m.d.comb += [access[name].eq(register) for name, register in registers.items()]
        with m.If(is_free(self.o)):
            m.d.sync += self.o.valid.eq(request.valid)
        with m.If(coalescer.go):
            has_choice = set_bits or len(request.keys) > 1
            chosen = coalescer.key if has_choice else request.keys[0]
            m.d.sync += key.eq(Mux(request.beat, request.keys[0], chosen))
            for name, register in registers.items():
                m.d.sync += register.eq(
                    decided[name] if name in decided else getattr(request, name)
                )

        m.d.sync += [self.hits.eq(0), self.misses.eq(0)]
        with m.If(fires(self.o) & ~access.beat):
            m.d.sync += [
                self.hits.eq(count_ones(access.served) - access.replace),
                self.misses.eq(access.replace),
            ]


class _Coalescer:
    """The loop that serves a request's lanes.

    Each access brings in the line of the first lane that misses, and serves the lanes in that line.
    The first access also serves the hits, except those whose line it replaces: they now miss.
    """

    def __init__(
        self, m: Module, lanes: int, request: Any, source: Stream, accesses: Stream
    ) -> None:
        self._m, self.request = m, request
        self.hitting = Signal(lanes, name="hitting")
        self.missing = Signal(lanes, name="missing")
        self.occupied = Signal(lanes, name="occupied")
        self.first = Signal(name="first")
        self.may_allocate = Signal(name="may_allocate", init=1)

        self.chosen = named(m, "chosen", lowest_one(self.missing))
        self.key = named(m, "chosen_key", one_hot_choose(self.chosen, request.keys))
        in_set = named(m, "in_set", one_hot_choose(self.chosen, request.same_set))
        self.fresh = named(
            m, "fresh", self.missing & in_set & one_hot_choose(self.chosen, request.same_tag)
        )
        self.served = named(m, "served", self.fresh | (self.hitting & ~in_set))
        self.evicts = named(m, "evicts", (self.chosen & self.occupied).any())
        self.inserts = named(m, "inserts", Mux(self.may_allocate, self.missing.any(), self.evicts))
        left = named(m, "left", (self.missing | self.hitting) & ~self.served)
        self.final = named(m, "final", ~self._needs_more_accesses())

        has_room = is_free(accesses)
        self.go = named(m, "go", source.valid & has_room)
        m.d.comb += source.ready.eq(has_room & self.final)
        with m.If(self.go):
            m.d.sync += [
                self.hitting.eq(0),
                self.missing.eq(left),
                self.occupied.eq(self.occupied | Mux(self.may_allocate, in_set, 0)),
                self.first.eq(0),
            ]

    def _needs_more_accesses(self) -> Value:
        """Whether any lane will be left. Asking each pair is quicker than choosing a line first."""
        missing, hitting, request = self.missing, self.hitting, self.request
        others = (
            (missing & ~(same_set & same_tag)) | (hitting & same_set)
            for same_set, same_tag in zip(request.same_set, request.same_tag, strict=True)
        )
        return (missing & Cat(lanes.any() for lanes in others)).any()

    def start(self, when: Value, live: Value, hit: Value, occupied: Value) -> None:
        with self._m.If(when):
            self._m.d.sync += [
                self.hitting.eq(live & hit),
                self.missing.eq(live & ~hit),
                self.occupied.eq(occupied),
                self.first.eq(1),
            ]
