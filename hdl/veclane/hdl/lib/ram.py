"""The one RAM that the lane is built from."""

from amaranth import ClockSignal, Instance, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from ..symbols import RAM


class Ram(wiring.Component):
    """An instance of ``veclane_ram``, whose Verilog states its rules. Latency is one cycle.

    ``depth`` is rounded up to a power of two. ``wr_en`` has a bit for each ``grain`` bits.
    """

    wr_en: Signal
    wr_addr: Signal
    wr_data: Signal
    rd_en: Signal
    rd_addr: Signal
    rd_data: Signal

    def __init__(self, *, width: int, depth: int, grain: int | None = None) -> None:
        self._grain = grain or width
        if width % self._grain:
            raise ValueError(f"width {width} must be a multiple of grain {grain}")
        address = max(1, ceil_log2(depth))
        super().__init__(
            {
                "wr_en": In(width // self._grain),
                "wr_addr": In(address),
                "wr_data": In(width),
                "rd_en": In(1),
                "rd_addr": In(address),
                "rd_data": Out(width),
            }
        )

    def elaborate(self, platform: object) -> Instance:
        return Instance(
            RAM,
            p_WIDTH=len(self.wr_data),
            p_GRAIN=self._grain,
            p_ADDR_BITS=len(self.wr_addr),
            i_clk=ClockSignal(),
            i_wr_en=self.wr_en,
            i_wr_addr=self.wr_addr,
            i_wr_data=self.wr_data,
            i_rd_en=self.rd_en,
            i_rd_addr=self.rd_addr,
            o_rd_data=self.rd_data,
        )


class ForwardingRam(wiring.Component):
    """A `Ram` for read-modify-write pipelines, whose two stages move with ``advance``.

    Two moves after ``rd_en``, ``rd_data`` holds the row as every write so far has left it. Reads
    and writes happen only with ``advance``.
    """

    advance: Signal
    wr_en: Signal
    wr_addr: Signal
    wr_data: Signal
    rd_en: Signal
    rd_addr: Signal
    rd_data: Signal

    def __init__(self, *, width: int, depth: int) -> None:
        self._ram = Ram(width=width, depth=depth)
        super().__init__({**self._ram.signature.members, "advance": In(1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.ram = ram = self._ram
        m.d.comb += [
            ram.wr_en.eq(self.advance & self.wr_en),
            ram.wr_addr.eq(self.wr_addr),
            ram.wr_data.eq(self.wr_data),
            ram.rd_en.eq(self.advance & self.rd_en),
            ram.rd_addr.eq(self.rd_addr),
        ]

        reading = Signal()
        address = Signal.like(self.rd_addr, reset_less=True)
        collided = Signal(reset_less=True)
        written = Signal.like(self.wr_data, reset_less=True)
        newest = Signal.like(self.wr_data, reset_less=True)
        with m.If(self.advance):
            m.d.sync += reading.eq(self.rd_en)
        with m.If(ram.rd_en):
            m.d.sync += [
                address.eq(self.rd_addr),
                collided.eq(self.wr_en & (self.wr_addr == self.rd_addr)),
                written.eq(self.wr_data),
            ]
        with m.If(self.advance & reading):
            collides = self.wr_en & (self.wr_addr == address)
            m.d.sync += newest.eq(Mux(collides, self.wr_data, Mux(collided, written, ram.rd_data)))
        m.d.comb += self.rd_data.eq(newest)
        return m


class RamInitializer(wiring.Component):
    """Name each of ``depth`` rows once after reset, so that a RAM can be cleared."""

    busy: Signal
    row: Signal

    def __init__(self, depth: int) -> None:
        super().__init__({"busy": Out(1, init=1), "row": Out(range(depth))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        with m.If(self.busy):
            m.d.sync += [self.row.eq(self.row + 1), self.busy.eq(~self.row.all())]
        return m
