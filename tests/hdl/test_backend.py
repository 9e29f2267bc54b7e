"""The Verilog writer, proved by Yosys to agree with Amaranth's own on each kind of construct."""

import operator
import random
from functools import partial
from graphlib import CycleError

import pytest
from amaranth import Array, Cat, Const, Module, Mux, Print, Signal, signed
from amaranth.back import rtlil
from amaranth.hdl import CombinationalCycle
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from veclane.hdl.backend import convert
from veclane.hdl.lib.streams import SkidBuffer
from veclane.toolchain.errors import ProcessError

BINARY = ["add", "sub", "mul", "and_", "or_", "xor", "eq", "ne", "lt", "le", "gt", "ge"]


class Sample(wiring.Component):
    """Puts out the values that ``logic(m, a, b, s)`` yields."""

    def __init__(self, logic):
        self._logic = logic
        super().__init__({"a": In(4), "b": In(3), "s": In(signed(4)), "o": Out(1024)})

    def elaborate(self, platform):
        m = Module()
        values = Cat(*self._logic(m, self.a, self.b, self.s))
        assert len(values) <= len(self.o)
        m.d.comb += self.o.eq(values)
        return m


def operators(m, a, b, s):
    for name in BINARY:
        for left, right in (a, b), (a, s), (s, s[:2].as_signed()):
            yield getattr(operator, name)(left, right)
    for x in a, s:
        yield from (-x, ~x, x.any(), x.all(), x.xor(), x.bool(), x << b, x >> b, Mux(b, x, a))
    yield from (a.bit_select(b, 3), a.bit_select(b, 6), Cat(a, s).word_select(b, 2))


def nested_and_cut_operators(m, a, b, s):
    for name in BINARY[:6]:
        yield getattr(operator, name)(a, s)[:2]
        yield getattr(operator, name)(b, s)[1:3]
    yield from ((a << b)[:5], (a >> b)[:2], (s >> b[:2])[:3], Mux(b[0], a, s)[:2], (~a)[:1])
    yield (s >> b).as_unsigned() ^ a
    yield (Cat(a, s) >> b)[:4] == a
    yield (a - b)[:4] < (a * s)[:4]
    yield (a ^ b).replicate(2) + (a ^ b)
    yield Cat(Const(5, 3), a & b, Const(2, 2))[1:8] | Const(0x41, 7)


def empty_values(m, a, b, s):
    nothing = a[:0]
    yield from (nothing.any(), nothing.all(), nothing == b[:0], a >> nothing, ~nothing)
    m.d.sync += (chosen := Signal(3)).eq(a)
    with m.Switch(nothing), m.Case(0):
        m.d.sync += chosen.eq(b)
    yield chosen


def conditions(m, a, b, s):
    for domain in m.d.comb, m.d.sync:
        x, y, z = Signal(4, init=9), Signal(4, reset_less=True), Signal(8)
        both = a[:2] & b[:2]
        with m.If(both[0]):
            domain += [x.eq(b), y[1:3].eq(s)]
        with m.Elif(both[1]):
            pass
        with m.Else():
            domain += y.eq(a)
            with m.If(s.as_unsigned()):
                domain += x[0].eq(0)
        domain += y[3].eq(b[2])
        with m.Switch(a + b):
            with m.Case(1, "1--0-"):
                domain += [y.eq(7), z.word_select(b[:2], 2).eq(s)]
            with m.Case():
                domain += x.eq(1)
            with m.Case("----1"):
                domain += x.eq(s)
            with m.Default():
                domain += z.eq(~a)
        yield from (x, y, z)
    yield Array([a, b, s])[b[:2]]


def conditions_in_either_order(m, a, b, s):
    x, y = Signal(4), Signal(4)
    for condition, register, value in (0, x, b), (1, x, s), (1, y, b), (0, y, s), (1, y[0], 1):
        with m.If(a[condition]):
            m.d.sync += register.eq(value)
    yield from (x, y)


def part_then_whole(m, a, b, s):
    for domain in m.d.comb, m.d.sync:
        x = Signal(4)
        with m.If(a[0]):
            with m.If(a[1]):
                domain += x[1:].eq(b)
            domain += x.eq(s)
        yield x


def hierarchy_and_names(m, a, b, s):
    layout = data.StructLayout({"wire": 4, "table": data.ArrayLayout(2, 2)})
    m.submodules.edge = outer = Module()
    outer.submodules.edge = first = SkidBuffer(layout)
    m.submodules.wires = wires = Module()
    edge, twin = Signal(layout), Signal(3, name="edge")
    wires.d.comb += [edge.wire.eq(a), edge.table.eq(Cat(edge.wire[1:], s))]
    outer.d.comb += [first.i.p.eq(edge), first.i.valid.eq(b[0]), twin.eq(a + b)]
    m.d.comb += first.o.ready.eq(twin[1])
    yield from (first.o.p, first.o.valid, first.i.ready, twin)


def random_logic(seed, m, a, b, s):
    """Expressions that share their parts, and signals under nested conditions, in three modules."""
    rng, values = random.Random(seed), [a, b, s, Const(5)]
    modules = Module(), Module()
    m.submodules.left, m.submodules.right = modules

    def pick():
        value = rng.choice(values)
        start = rng.randrange(len(value))
        part = value[start : start + rng.randint(1, 5)]
        return rng.choice([value if len(value) < 7 else part, part, part.as_signed()])

    def expression():
        x, y, amount = pick(), pick(), pick()[:2]
        binary = [getattr(operator, name)(x, y) for name in rng.sample(BINARY, 4)]
        return rng.choice([*binary, ~x, x << amount, x >> amount, Mux(amount, x, y), Cat(x, y)])

    def assign(module, domain, signals, depth):
        for _ in range(rng.randint(1, 3)):
            if not depth or rng.random() < 0.4:
                target = rng.choice(signals)[rng.randrange(2) : rng.randint(3, 5)]
                module.d[domain] += target.eq(expression())
            else:
                first, second = rng.sample([a[0], a[1], b[0], expression().any()], 2)
                for branch in partial(module.If, first), partial(module.Elif, second), module.Else:
                    with branch():
                        assign(module, domain, signals, depth - 1)

    for _ in range(6):
        values += [expression() for _ in range(3)]
        signals = [Signal(4, init=rng.randrange(16), reset_less=n == 0) for n in range(3)]
        domain = rng.choice(["comb", "sync"])
        if domain == "sync":
            values += signals
        assign(rng.choice([m, *modules]), domain, signals, rng.randrange(3))
        values += signals
        yield from signals


def prove(yosys, folder, logic, verilog):
    (folder / "gold.il").write_text(rtlil.convert(Sample(logic), name="gold"))
    (folder / "gate.v").write_text(verilog)
    yosys(
        "read_rtlil gold.il; read_verilog gate.v; proc -norom; setattr -mod -unset top",
        "miter -equiv -make_assert gold gate miter; hierarchy -top miter; flatten",
        "sat -verify -prove-asserts -seq 4 miter",
    )


@pytest.mark.parametrize(
    "logic",
    [
        operators,
        nested_and_cut_operators,
        empty_values,
        conditions,
        conditions_in_either_order,
        part_then_whole,
        hierarchy_and_names,
    ],
)
def test_it_agrees_with_amaranth(yosys, tmp_path, logic):
    prove(yosys, tmp_path, logic, convert(Sample(logic), "gate").text)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(20))
def test_it_agrees_with_amaranth_on_random_designs(yosys, tmp_path, seed):
    logic = partial(random_logic, seed)
    prove(yosys, tmp_path, logic, convert(Sample(logic), "gate").text)


def test_the_proof_notices_a_difference(yosys, tmp_path):
    verilog = convert(Sample(conditions), "gate").text.replace("<= 4'h7", "<= 4'h6")
    with pytest.raises(ProcessError, match="proof did fail"):
        prove(yosys, tmp_path, conditions, verilog)


def printing(m, a, b, s):
    m.d.sync += Print(a)
    yield a


def division(m, a, b, s):
    yield a // b


def loop(m, a, b, s):
    x = Signal()
    m.d.comb += x.eq(x & a[0])
    yield x


def loop_of_wires(m, a, b, s):
    x, y = Signal(), Signal()
    m.d.comb += [x.eq(y), y.eq(x)]
    yield x


def ripple(m, a, b, s):
    carries = Signal(4)
    m.d.comb += carries.eq(Cat(1, carries[:3]) & a)
    yield carries


@pytest.mark.parametrize(
    ("logic", "error", "message"),
    [
        (printing, NotImplementedError, r"test_backend.py:\d+: cannot write this SyncPrint"),
        (division, NotImplementedError, "cannot write the operator u//"),
        (loop, CombinationalCycle, "signal x bit 0"),
        (loop_of_wires, CombinationalCycle, "signal y bit 0"),
        (ripple, CycleError, "depend on others, through gate.carries"),
    ],
)
def test_what_it_cannot_write_is_refused(logic, error, message):
    with pytest.raises(error, match=message):
        convert(Sample(logic), "gate")
