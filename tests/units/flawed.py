"""A bench in which every test must fail, each by another check of the kit."""

import cocotb
from amaranth import Module
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from veclane.tb.units.kit import Bench, Sink

PAIR = data.StructLayout({"low": 4, "high": 4})


class Restless(wiring.Component):
    def __init__(self):
        super().__init__({"pair": In(PAIR), "echo": Out(PAIR), "o": Out(stream.Signature(8))})

    def elaborate(self, platform):
        m = Module()
        m.d.comb += [self.echo.eq(self.pair), self.o.valid.eq(1)]
        m.d.sync += self.o.p.eq(self.o.p + 1)
        return m


def design(config):
    return Restless()


async def echo(dut, **pair):
    bench = await Bench(dut, design).start()
    bench["pair"] = pair
    await bench.tick()
    return bench["echo"]


@cocotb.test()
async def an_offer_changes(dut):
    bench = await Bench(dut, design).start()
    Sink(bench, "o").stopped = True
    await bench.tick(3)


@cocotb.test()
async def a_field_is_unknown(dut):
    (await echo(dut, high=2)).check({"high": 2, "low": 0})


@cocotb.test()
async def a_field_differs(dut):
    (await echo(dut, high=2)).check({"high": 3})


@cocotb.test()
async def a_wait_never_ends(dut):
    bench = await Bench(dut, design).start()
    await bench.until(lambda: not bench["o.valid"], within=9)


@cocotb.test()
async def an_assertion_shows_its_operands(dut):
    assert (await echo(dut, high=2)).high == 7
