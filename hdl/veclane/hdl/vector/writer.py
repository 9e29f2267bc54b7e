"""Writing results to the buffer."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, stream
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from veclane.isa.config import Config

from ..buffer import address_bits, write_port
from ..lib.logic import choose, ones_below
from ..lib.streams import SkidBuffer, Stream, fires
from .plan import Target, VectorBlock, narrow_bytes, register, result_layout


class ResultWriter(VectorBlock):
    """Gives each result its address and strobes. Latency is one cycle.

    ``finished`` is high as the job's last write is accepted, and ``busy`` until then.
    """

    i: Stream
    port: Stream
    finished: Signal
    busy: Signal

    def __init__(self, config: Config) -> None:
        super().__init__(
            config,
            i=In(stream.Signature(result_layout(config))),
            port=Out(write_port(config, config.width)),
            finished=Out(1),
            busy=Out(1),
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, plan, upcoming = self._config, self.issue.plan, self.issue.upcoming
        result = self.i.p
        grain = exact_log2(narrow_bytes(config))
        bits = address_bits(config) - grain

        front, back = register(bits, "front"), register(bits, "back")
        is_next = result.target == Target.NEXT
        with m.If(fires(self.i) & (is_next | (result.target == Target.FRONT))):
            m.d.sync += front.eq(front + Mux(is_next, config.width >> grain, 1))
        with m.If(fires(self.i) & (result.target == Target.BACK)):
            m.d.sync += back.eq(back - 1)

        accepting = Signal()
        is_void = Signal()
        with m.If(fires(self.i) & result.last):
            m.d.sync += accepting.eq(0)
        with m.If(self.finished):
            m.d.sync += [self.busy.eq(0), is_void.eq(0)]
        with m.If(self.issue.start):
            first, writes = upcoming.job.dst[grain:], ~upcoming.empty | upcoming.compresses
            m.d.sync += [front.eq(first), back.eq(first + upcoming.extent[grain:])]
            m.d.sync += [self.busy.eq(1), accepting.eq(writes), is_void.eq(~writes)]

        layout = {"data": len(result.data), "top": len(result.top), "last": 1, "place": bits}
        m.submodules.skid = skid = SkidBuffer(data.StructLayout(layout))
        places = [front, front, back, plan.job.pitch[grain:]]
        m.d.comb += [
            skid.i.valid.eq(self.i.valid & accepting),
            skid.i.p.data.eq(result.data),
            skid.i.p.top.eq(Mux(is_next, Mux(result.last, plan.top, -1), result.top)),
            skid.i.p.last.eq(result.last),
            skid.i.p.place.eq(choose(result.target.as_value(), places)),
            self.i.ready.eq(skid.i.ready & accepting),
        ]
        m.d.comb += [
            self.port.valid.eq(skid.o.valid),
            self.port.p.address.eq(skid.o.p.place.shift_left(grain)),
            self.port.p.data.eq(skid.o.p.data),
            self.port.p.strobe.eq(Cat(1, ones_below(skid.o.p.top, config.width))),
            skid.o.ready.eq(self.port.ready),
            self.finished.eq((fires(skid.o) & skid.o.p.last) | is_void),
        ]
        return m
