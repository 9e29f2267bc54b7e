"""Cutting runs into the beats of AXI bursts."""

from amaranth import Module, Mux
from amaranth.utils import exact_log2

from veclane.isa.config import Config

from ..axi import most_beats
from ..lib.logic import below
from ..lib.pipeline import Pipeline
from ..lib.streams import Stage, Stream, link
from . import layouts


class BurstSplitter(Stage):
    """Cut each run at the bus's word boundaries, a request a cycle. Other groups pass whole.

    The requests of a live run are the beats of bursts, which end at multiples of `most_beats`
    words and so never cross 4 KiB. Latency is two cycles.
    """

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(layouts.addressed(config), layouts.request(config))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        self._describe(m, self._cut(m, self._measure(m)))
        return m

    def _measure(self, m: Module) -> Stream:
        """Find the words that each group spans after its first, and its last byte's offset."""
        group, word_bits = self.i.p, layouts.offset_bits(self._config)
        offset = Mux(group.run, group.address[0][:word_bits], group.offset)
        reach = offset + group.extent
        measured = link(
            "measured", **group.shape().members, more=len(reach) - word_bits, stop=word_bits
        )
        with Pipeline(m, self.i, measured) as pipe:
            pipe.stage(
                "spanned",
                offset=offset,
                more=reach[word_bits:],
                stop=reach[:word_bits],
                run=group.run & ~group.end,
            )
            pipe.output()
        return measured

    def _cut(self, m: Module, groups: Stream) -> Stream:
        """Offer each group once for each word, counting ``more`` down and lane 0's address up."""
        word_bits = layouts.offset_bits(self._config)
        cuts = link("cut", **groups.p.shape().members, opens=1, closes=1)
        cut = cuts.p
        line = cut.address[0][word_bits:]

        m.d.comb += groups.ready.eq(~cuts.valid | (cuts.ready & cut.closes))
        with m.If(groups.ready):
            m.d.sync += cuts.valid.eq(groups.valid)
            with m.If(groups.valid):
                closes = ~groups.p.run | (groups.p.more == 0)
                m.d.sync += [cut.eq(groups.p), cut.opens.eq(1), cut.closes.eq(closes)]
        with m.Elif(cuts.ready):
            m.d.sync += [
                line.eq(line + 1),
                cut.more.eq(cut.more - 1),
                cut.offset.eq(0),
                cut.opens.eq(0),
                cut.closes.eq(cut.more == 1),
            ]
        return cuts

    def _describe(self, m: Module, cuts: Stream) -> None:
        config, cut = self._config, cuts.p
        in_burst = cut.address[0][layouts.offset_bits(config) :][: exact_log2(most_beats(config))]
        room = ~in_burst

        request, stop = self.o.p, Mux(cut.closes, cut.stop, config.bus_bytes - 1)
        m.d.comb += [
            self.o.valid.eq(cuts.valid),
            cuts.ready.eq(self.o.ready),
            *(
                request[name].eq(cut[name])
                for name in ("end", "fault", "size", "offset", "address")
            ),
            request.bytes.eq(Mux(cut.end, 0, stop - cut.offset + 1)),
            request.beat.eq(cut.run & cut.live[0]),
            request.live.eq(Mux(cut.run, 0, cut.live)),
            request.burst.first.eq(~cut.run | cut.opens | (in_burst == 0)),
            request.burst.last.eq(cut.closes | (room == 0)),
            request.burst.len.eq(Mux(cut.run, Mux(below(cut.more, room), cut.more, room), 0)),
        ]
