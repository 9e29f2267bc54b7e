"""The AXI4-Lite register file."""

from dataclasses import asdict
from typing import Any

from amaranth import Cat, Const, Module, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from veclane.isa.config import Config
from veclane.isa.faults import Fault
from veclane.isa.registers import (
    ATTRIBUTES,
    COUNTERS,
    IDENTITY,
    MIN_RING_BYTES,
    QUEUE_RECORDS,
    REGISTER_BITS,
    REGISTERS,
    Control,
    Mode,
    Status,
    config_register,
    counter_register,
    features,
)

from . import axi
from .counters import SHOWN
from .frontend.intake import packet_stream
from .frontend.ring import ring_registers
from .lib.logic import delayed, one_hot_choose
from .lib.streams import Stream, fires


def flags_layout(flags: type[Status | Control | Mode]) -> data.FlexibleLayout:
    """One field for each flag, under its name in lower case."""
    fields: dict[int | str, data.Field] = {
        str(flag.name).lower(): data.Field(1, flag.bit_length() - 1) for flag in flags
    }
    return data.FlexibleLayout(max(flags).bit_length(), fields)


_ATTRIBUTES = data.FlexibleLayout(
    REGISTER_BITS,
    {name: data.Field(field.width, field.offset) for name, field in ATTRIBUTES.items()},
)


class Registers(wiring.Component):
    """Serve one read and one write at a time. A bit of ``control`` is high for one cycle.

    An access that the map does not allow, or a write of part of a register, gets an error and
    does nothing. A push is answered once the intake has taken it, and a counter at its turn.
    ``attributes`` changes only while the lane is idle, so it holds still under a valid address.
    """

    bus: Any
    status: Any
    cause: Signal
    command: Signal
    address: Signal
    counter: Any
    room: Signal
    control: Any
    mode: Any
    attributes: Any
    ring: Any
    pushes: Stream

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(
            {
                "bus": In(axi.LITE),
                "status": In(flags_layout(Status)),
                "cause": In(Fault),
                "command": In(REGISTER_BITS),
                "address": In(2 * REGISTER_BITS),
                "counter": In(SHOWN),
                "room": In(range(QUEUE_RECORDS)),
                "control": Out(flags_layout(Control)),
                "mode": Out(flags_layout(Mode)),
                "attributes": Out(_ATTRIBUTES, init={n: f.reset for n, f in ATTRIBUTES.items()}),
                "ring": Out(ring_registers(config)),
                "pushes": Out(packet_stream(REGISTER_BITS)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        self._serve_reads(m)
        self._serve_writes(m)
        return m

    def _readable(self) -> dict[str, Any]:
        return {
            "ID": Const(IDENTITY),
            "STATUS": self.status,
            "FEATURES": Const(int(features(self._config))),
            "FAULT_CAUSE": self.cause,
            "FAULT_COMMAND": self.command,
            "FAULT_ADDRESS_LOW": self.address[:REGISTER_BITS],
            "FAULT_ADDRESS_HIGH": self.address[REGISTER_BITS:],
            "QUEUE_ROOM": self.room,
            "RING_HEAD": self.ring.head,
            **{config_register(name): Const(value) for name, value in asdict(self._config).items()},
        }

    def _serve_reads(self, m: Module) -> None:
        ar, r, values = self.bus.ar, self.bus.r, self._readable()
        address = Signal.like(ar.p.address, name="read_address")
        chosen = delayed(m, "chosen", Cat(_names(address, name) for name in values))
        # The counters are in order, from an offset that is a multiple of a power of two of them.
        number, block = address[2:][: len(self.counter.number)], 2 + len(self.counter.number)
        first = REGISTERS[counter_register(next(iter(COUNTERS)))].offset
        in_block = address[block:] == first >> block
        is_counter = delayed(m, "is_counter", in_block & (number < len(COUNTERS)))
        with m.FSM(name="reading"):
            with m.State("ADDRESS"):
                m.d.comb += ar.ready.eq(1)
                with m.If(ar.valid):
                    m.d.sync += address.eq(ar.p.address)
                    m.next = "DECODE"
            with m.State("DECODE"):
                m.next = "READ"
            with m.State("READ"):
                options = [*map(Value.cast, values.values()), self.counter.value]
                m.d.sync += [
                    r.p.data.eq(one_hot_choose([*chosen, is_counter], options)),
                    r.p.error.eq(~chosen.any() & ~is_counter),
                ]
                with m.If(~is_counter | (number == self.counter.number)):
                    m.next = "RESPOND"
            with m.State("RESPOND"):
                m.d.comb += r.valid.eq(1)
                with m.If(r.ready):
                    m.next = "ADDRESS"

    def _serve_writes(self, m: Module) -> None:
        aw, w, b = self.bus.aw, self.bus.w, self.bus.b
        address, word = Signal.like(aw.p.address, name="write_address"), Signal.like(w.p)
        has_address, has_word = Signal(), Signal()
        m.d.comb += [aw.ready.eq(~has_address), w.ready.eq(~has_word)]
        with m.If(fires(aw)):
            m.d.sync += [address.eq(aw.p.address), has_address.eq(1)]
        with m.If(fires(w)):
            m.d.sync += [word.eq(w.p), has_word.eq(1)]

        def writes(name: str) -> Value:
            return _names(address, name) & word.strobe.all()

        def may_write(name: str) -> Value:
            if name == "RING_TAIL":
                return self.ring.mask[exact_log2(MIN_RING_BYTES) - 1]
            return ~self.status.busy if REGISTERS[name].needs_idle else Const(1)

        strobes = self._store(m, word.data)
        allowed = Cat(writes(name) & may_write(name) for name in strobes)
        is_push = writes("COMMAND_DATA") | writes("COMMAND_LAST")
        m.d.comb += self.pushes.p.bits.eq(word.data)
        m.d.sync += [self.control.eq(0), Cat(strobes.values()).eq(0)]
        with m.FSM(name="writing"):
            with m.State("WAIT"), m.If(has_address & has_word):
                m.d.sync += [b.p.error.eq(0), self.pushes.p.last.eq(writes("COMMAND_LAST"))]
                m.d.sync += Cat(strobes.values()).eq(allowed)
                m.next = "RESPOND"
                with m.If(is_push & (self.pushes.ready | ~self.mode.no_wait)):
                    m.next = "PUSH"
                with m.Elif(writes("CONTROL")):
                    m.d.sync += self.control.eq(word.data)
                with m.Else():
                    m.d.sync += b.p.error.eq(~allowed.any())
            with m.State("PUSH"):
                m.d.comb += self.pushes.valid.eq(1)
                with m.If(self.pushes.ready):
                    m.next = "RESPOND"
            with m.State("RESPOND"):
                m.d.comb += b.valid.eq(1)
                with m.If(b.ready):
                    m.d.sync += [has_address.eq(0), has_word.eq(0)]
                    m.next = "WAIT"

    def _store(self, m: Module, word: Value) -> dict[str, Signal]:
        """Returns a strobe for each register that holds a value, which then takes ``word``."""
        ring = self.ring
        held = {
            "MODE": self.mode,
            "AXI_ATTRIBUTES": self.attributes,
            "RING_BASE_LOW": ring.base[:REGISTER_BITS],
            "RING_BASE_HIGH": ring.base[REGISTER_BITS:],
            "RING_MASK": ring.mask,
        }
        strobes = {name: Signal(name=f"writes_{name.lower()}") for name in held}
        for name, register in held.items():
            with m.If(strobes[name]):
                m.d.sync += register.eq(word)
        m.d.comb += [ring.restart.eq(strobes["RING_MASK"]), ring.tail.eq(word)]
        return strobes | {"RING_TAIL": ring.doorbell}


def _names(address: Value, register: str) -> Value:
    """Whether ``address`` is a byte of ``register``."""
    return address[2:] == REGISTERS[register].offset >> 2
