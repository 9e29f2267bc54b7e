"""A simulator, a lane and a memory: all that it takes to run a program again, cycle for cycle."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from veclane.isa.config import Config
from veclane.isa.program import Program
from veclane.toolchain import cache

from . import recorder
from .design import Design, verilog_file
from .memory import Memory
from .recorder.timeline import read_timeline
from .result import Outcome
from .session import simulate

#: The periods into which an ordinary run is cut: enough for a picture in a notebook.
FEW_SAMPLES = 256

_BACKDOOR = (r"\s\\?buffer\s*\(", r"\s\\?ram_0\s*\(", r"\smem\s*\[")


@dataclass(frozen=True)
class Rig:
    """Its runs have the recorder beside the lane, if that has the signals for it."""

    backend: str
    config: Config
    memory: Memory
    verilog: Path | None = None
    """A lane of ``config``, in place of the generated one."""

    @property
    def blindness(self) -> str | None:
        """Why the recorder cannot watch this lane, if it cannot."""
        return self._watched[1]

    def run(
        self,
        program: Program,
        *,
        waves: str | Path | None = None,
        window: tuple[int, int] | None = None,
        samples: int = FEW_SAMPLES,
    ) -> Outcome:
        with cache.scratch() as folder:
            record = folder / "record"
            plusargs = recorder.plusargs(record, samples=samples)
            outcome = self._simulate(program, plusargs, self.backend, waves, window)
            if self.blindness:
                return outcome
            timeline = read_timeline(record, commands=len(program.commands), samples=samples)
        return replace(outcome, timeline=timeline)

    def record_writes(self, program: Program, record: Path) -> None:
        """Run a program for its record alone, which is complete after a `SimulationError` too."""
        plusargs = recorder.plusargs(record, samples=FEW_SAMPLES, writes=True)
        self._simulate(program, plusargs, "again, to find the cause")

    def _simulate(
        self,
        program: Program,
        plusargs: tuple[str, ...],
        label: str,
        waves: str | Path | None = None,
        window: tuple[int, int] | None = None,
    ) -> Outcome:
        design = replace(self._watched[0], plusargs=plusargs)
        with simulate(
            design,
            backend=self.backend,
            config=self.config,
            memory=self.memory,
            waves=waves,
            window=window,
        ) as session:
            return session.run(program, label=label)

    @cached_property
    def _watched(self) -> tuple[Design, str | None]:
        verilog = self.verilog or verilog_file(self.config)
        text = verilog.read_text(encoding="utf-8", errors="replace")
        if self.verilog and not all(re.search(pattern, text) for pattern in _BACKDOOR):
            return Design(verilog, backdoor=False), "the lane has no signal buffer.ram_0.mem"
        try:
            return Design(verilog, (recorder.watcher(self.config, self.verilog),)), None
        except ValueError as lack:
            return Design(verilog), str(lack)
