"""Reaching the SystemVerilog harness of `run` and `regress` from cocotb."""

from pathlib import Path
from typing import Any

import cocotb

from veclane.isa.config import Config
from veclane.sim import harness

from .backdoor import BufferBackdoor


class CocotbLink:
    """The harness's `Link`. Python sleeps while the harness runs."""

    def __init__(self, dut: Any) -> None:
        if harness.MODULE not in cocotb.tops:
            raise ValueError(
                "a timed Memory needs the harness that `run` and `regress` compile: "
                "in a test of your own, pass Ram or one of the slaves"
            )
        self._dut, self._harness = dut, cocotb.tops[harness.MODULE]
        self.folder = Path.cwd()

    def poke(self, **values: int) -> None:
        for name, value in values.items():
            self._harness[name].value = value

    def peek(self, *names: str) -> list[int]:
        return [int(self._harness[name].value) for name in names]

    async def run(self) -> None:
        await self._harness.done.value_change

    def load_gm(self) -> None:
        self.poke(has_new_gm=1)

    def save_gm(self) -> None:
        """Under Icarus, every write goes straight to the file."""

    def backdoor(self, config: Config) -> BufferBackdoor | None:
        return BufferBackdoor.find(self._dut, config)
