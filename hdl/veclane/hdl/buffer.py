"""The unified buffer: interleaved RAMs behind arbitrated ports."""

from collections.abc import Mapping, Sequence
from typing import Any

from amaranth import Cat, Const, Module, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from veclane.isa.config import Config, ram_bytes, ram_count
from veclane.isa.types import BLOCK_BYTES

from .lib.logic import named, one_hot_choose, pick, rotate_down, scaled
from .lib.ram import Ram
from .lib.streams import Fifo, SkidBuffer, Stream, UpDownCounter, chain, fires

#: Cycles from a read port accepting an address until it offers the word.
READ_LATENCY = 6
#: Words that a read port fetches ahead of its client: enough for one a cycle.
_PREFETCH = 8
#: The most addresses that a read port has accepted and not yet answered. Two wait in its skid.
MOST_READS = _PREFETCH + 2


def address_bits(config: Config) -> int:
    return exact_log2(config.ub_bytes)


def alignment(size: int) -> int:
    """What the addresses of a port of ``size`` bytes are multiples of. Tensors start on blocks."""
    return min(size, BLOCK_BYTES)


def read_port(config: Config, size: int) -> wiring.Signature:
    """A client's view of a port that answers each byte ``address`` with a ``word``, in order.

    A word is ``size`` bytes. Its address is a multiple of `alignment`, and wraps at the end of
    the buffer.
    """
    return wiring.Signature(
        {
            "address": Out(stream.Signature(address_bits(config))),
            "word": In(stream.Signature(8 * size)),
        }
    )


def write_port(config: Config, size: int) -> stream.Signature:
    """A client's view of a port that writes the bytes of ``data`` whose ``strobe`` bit is 1.

    Addresses are as for `read_port`. A read accepted in a later cycle sees the write.
    """
    layout = {"address": address_bits(config), "data": 8 * size, "strobe": size}
    return stream.Signature(data.StructLayout(layout))


class UnifiedBuffer(wiring.Component):
    """The buffer, with a port for each entry of ``readers`` and ``writers``: its name and size.

    Ports that need different RAMs all move a word in the same cycle. ``conflict`` is high when
    one of them has to wait. The first of ``writers`` never does.
    """

    conflict: Signal

    def __init__(
        self, config: Config, *, readers: Mapping[str, int], writers: Mapping[str, int]
    ) -> None:
        self._config, self._readers, self._writers = config, readers, writers
        super().__init__(
            {
                **{name: In(read_port(config, size)) for name, size in readers.items()},
                **{name: In(write_port(config, size)) for name, size in writers.items()},
                "conflict": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        size, count = ram_bytes(self._config), ram_count(self._config)
        depth = self._config.ub_bytes // (size * count)
        rams = [Ram(width=8 * size, depth=depth, grain=8) for _ in range(count)]
        for n, ram in enumerate(rams):
            m.submodules[f"ram_{n}"] = ram
        accesses = self._reads(m, rams) + self._writes(m, rams)
        m.d.sync += self.conflict.eq(Cat(a.wanted & ~a.granted for a in accesses).any())
        return m

    def _reads(self, m: Module, rams: Sequence[Ram]) -> list["_Access"]:
        accesses = []
        everything = named(m, "all_rams", Cat(ram.rd_data for ram in rams))
        for name, size in self._readers.items():
            port = getattr(self, name)
            m.submodules[f"{name}_words"] = words = Fifo(8 * size, depth=_PREFETCH)
            m.submodules[f"{name}_outstanding"] = outstanding = UpDownCounter(limit=_PREFETCH)
            wiring.connect(m, words.o, wiring.flipped(port.word))
            m.submodules[f"{name}_addresses"] = addresses = SkidBuffer(port.address.p.shape())
            address = chain(m, wiring.flipped(port.address), addresses)
            wanted = address.valid & ~outstanding.full
            accesses.append(access := _Access(m, self._config, name, size, wanted, address.p))
            m.d.comb += [
                address.ready.eq(access.granted),
                outstanding.up.eq(access.granted),
                outstanding.down.eq(fires(words.o)),
            ]

            arrived = Signal(name=f"{name}_arrived")
            first = Signal.like(access.first_ram, name=f"{name}_arrived_from")
            word = Signal(8 * size, name=f"{name}_held", reset_less=True)
            m.d.sync += [arrived.eq(access.active), first.eq(access.first_ram)]
            m.d.sync += words.i.valid.eq(arrived)
            m.d.comb += words.i.p.eq(word)
            with m.If(arrived):
                m.d.sync += word.eq(_window(everything, first, len(rams[0].rd_data), 8 * size))

        _arbitrate(m, accesses, keep_streaks=True)
        for n, ram in enumerate(rams):
            users = [access.rams[n] for access in accesses]
            m.d.comb += [
                ram.rd_en.eq(Cat(users).any()),
                ram.rd_addr.eq(one_hot_choose(users, [access.row(n) for access in accesses])),
            ]
        return accesses

    def _writes(self, m: Module, rams: Sequence[Ram]) -> list["_Access"]:
        accesses, words, strobes = [], [], []
        lanes = ram_bytes(self._config)
        for name, size in self._writers.items():
            port: Stream = getattr(self, name)
            access = _Access(m, self._config, name, size, port.valid, port.p.address)
            m.d.comb += port.ready.eq(access.granted if accesses else 1)
            word = Signal(8 * size, name=f"{name}_data", reset_less=True)
            strobe = Signal(size, name=f"{name}_strobe", reset_less=True)
            back = -_position(self._config, size, port.p.address)
            with m.If(port.valid):
                m.d.sync += [
                    word.eq(rotate_down(port.p.data, back, 8 * lanes)),
                    strobe.eq(rotate_down(port.p.strobe, back, lanes)),
                ]
            accesses.append(access)
            words.append(word)
            strobes.append(strobe)

        def share(value: Value, n: int, width: int) -> Value:
            return value.word_select(n % (len(value) // width), width)

        _arbitrate(m, accesses, keep_streaks=False)
        for n, ram in enumerate(rams):
            users = [access.rams[n] for access in accesses]
            m.d.comb += [
                ram.wr_en.eq(one_hot_choose(users, [share(s, n, lanes) for s in strobes])),
                ram.wr_addr.eq(one_hot_choose(users, [access.row(n) for access in accesses])),
                ram.wr_data.eq(one_hot_choose(users, [share(w, n, 8 * lanes) for w in words])),
            ]
        return accesses


class _Access:
    """One port's claim on the RAMs. It is granted in one cycle and is ``active`` in the next."""

    def __init__(
        self, m: Module, config: Config, name: str, size: int, wanted: Value, address: Any
    ) -> None:
        self._count, self._span = ram_count(config), size // ram_bytes(config)
        position = _position(config, size, address)
        first, row = position[: exact_log2(self._count)], position[exact_log2(self._count) :]

        self.wanted = named(m, f"{name}_wanted", wanted)
        self.needs = named(
            m, f"{name}_needs", rotate_down(Const((1 << self._span) - 1, self._count), -first, 1)
        )
        self.granted = Signal(name=f"{name}_granted")
        self.active = Signal(name=f"{name}_active")
        self.rams = Signal(self._count, name=f"{name}_rams")
        self.first_ram = Signal(len(first), name=f"{name}_first_ram", reset_less=True)
        self._row = Signal(len(row), name=f"{name}_row", reset_less=True)
        m.d.sync += [self.active.eq(self.granted), self.rams.eq(0)]
        with m.If(self.granted):
            m.d.sync += self.rams.eq(self.needs)
        with m.If(self.wanted):
            m.d.sync += [self.first_ram.eq(first), self._row.eq(row)]

    def row(self, ram: int) -> Value:
        """The row of one RAM. A word that wraps past the last RAM ends in the next row."""
        return self._row + (ram < self.first_ram) if ram < self._span - 1 else self._row


def _position(config: Config, size: int, address: Value) -> Value:
    """An address in units of a RAM's width. Bits that its alignment makes 0 are constants."""
    return scaled(address[exact_log2(alignment(size)) :], alignment(size) // ram_bytes(config))


def _arbitrate(m: Module, accesses: Sequence[_Access], *, keep_streaks: bool) -> None:
    """Grant each access that no earlier one in the list overlaps.

    With ``keep_streaks``, a port that moved in the last cycle comes first, so that a stream at full
    rate loses no cycle to a slower one. Sequential streams advance through the RAMs in step, so
    once apart they never meet again.
    """

    def outranks(k: int, n: int) -> Value:
        rival, own = accesses[k].active, accesses[n].active
        if not keep_streaks:
            return Const(k < n)
        return rival | ~own if k < n else rival & ~own

    for n, access in enumerate(accesses):
        beaten = [
            other.wanted & (other.needs & access.needs).any() & outranks(k, n)
            for k, other in enumerate(accesses)
            if k != n
        ]
        m.d.comb += access.granted.eq(access.wanted & ~Cat(beaten).any())


def _window(everything: Value, first: Value, ram_width: int, width: int) -> Value:
    """``width`` bits of the RAMs' outputs, from RAM ``first`` on."""
    if width == ram_width:
        return pick(everything, first, width)
    return (Cat(everything, everything[: width - ram_width]) >> scaled(first, ram_width))[:width]
