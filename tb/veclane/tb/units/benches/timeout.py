"""The limit on a push's wait: it expires on time, and any progress starts it again."""

from typing import Any

import cocotb
from cocotb.triggers import Timer

from veclane.hdl.frontend.timeout import PushTimeout
from veclane.isa.config import Config
from veclane.isa.registers import PUSH_TIMEOUT
from veclane.tb.units.kit import Bench
from veclane.tb.units.kit.bench import PERIOD_NS


def design(config: Config) -> PushTimeout:
    return PushTimeout()


@cocotb.test()
@cocotb.parametrize((("name", "value"), [("progress", 1), ("waiting", 0)]))
async def only_an_unbroken_wait_expires(dut: Any, name: str, value: int) -> None:
    bench = await Bench(dut, design).start()
    bench["waiting"] = 1
    await bench.tick(20)
    bench[name] = value
    await bench.tick()
    bench[name] = 1 - value

    await Timer((PUSH_TIMEOUT - 1) * PERIOD_NS + 1, "ns")
    await bench.tick()
    assert not bench["expired"]
    await bench.until(lambda: bench["expired"], within=2)
