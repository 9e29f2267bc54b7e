"""A simulated lane that runs one launch after another, and the record of each."""

from dataclasses import KW_ONLY, dataclass, field, replace
from pathlib import Path
from typing import Any

from veclane.isa.config import Config
from veclane.kernel import Kernel
from veclane.sim.memory import Memory
from veclane.sim.profile.entries import Profile
from veclane.sim.result import Result, profile_of
from veclane.sim.runner import FilePath, require_setup, run
from veclane.sim.user_verilog import UserVerilog


@dataclass(frozen=True)
class Launch:
    """One call of a kernel, with all the programs of its grid."""

    kernel: str
    """The kernel's name."""
    cycles: int | None
    """From the first command to the end of the last, with the waits for scalar loads."""
    commands: int
    scalar_loads: int
    """How many times the command stream stopped for a value that the host needed."""
    counters: dict[str, int] = field(repr=False)
    dram: dict[str, float] = field(repr=False)
    waves: Path | None = field(repr=False)
    trace: Path | None = field(repr=False)
    timeline: Profile | None = field(repr=False, compare=False)

    @property
    def profile(self) -> list[dict[str, Any]]:
        """Each command's line and cycles, and what limited it. Empty on the model."""
        return self.timeline.command_records() if self.timeline else []

    @property
    def lines(self) -> list[dict[str, Any]]:
        """The same, summed for each line of the source."""
        return self.timeline.line_records() if self.timeline else []

    def record(self) -> dict[str, Any]:
        """As values for JSON."""
        names = ("kernel", "cycles", "commands", "scalar_loads")
        names += ("counters", "dram", "lines", "profile")
        files = {"waves": self.waves and str(self.waves), "trace": self.trace and str(self.trace)}
        return {name: getattr(self, name) for name in names} | files


@dataclass(eq=False)
class Device:
    """The arguments of `run`, for every launch.

    The first launch writes ``waves`` and ``trace`` as they are named. Launch 1 writes ``a.1.fst``
    in place of ``a.fst``, and so on.
    """

    _: KW_ONLY
    backend: str = "icarus"
    config: Config = field(default_factory=Config)
    memory: Memory = field(default_factory=Memory)
    waves: FilePath | None = None
    check: bool = True
    window: tuple[int, int] | None = None
    trace: FilePath | None = None
    verilog: UserVerilog | None = None
    launches: list[Launch] = field(default_factory=list, init=False)
    _outer: "tuple[Device, ...]" = field(default=(), init=False, repr=False)

    def __post_init__(self) -> None:
        paths = require_setup(
            self.backend,
            self.config,
            self.memory,
            self.waves,
            self.window,
            self.trace,
            self.verilog,
        )
        # The program may change folder before it launches anything.
        self._waves, self._trace = (path and path.absolute() for path in paths)

    def nested(self, **changes: Any) -> "Device":
        """One with some other arguments. Its launches are recorded here too."""
        device = replace(self, **{"waves": self._waves, "trace": self._trace} | changes)
        device._outer = *self._outer, self
        return device

    def run(self, name: str, kernel: Kernel, commands: int, scalar_loads: int) -> Result:
        """Run one launch, and record it unless it fails."""
        waves, trace = self._numbered(self._waves), self._numbered(self._trace)
        result = run(
            kernel,
            backend=self.backend,
            config=self.config,
            memory=self.memory,
            waves=waves,
            check=self.check,
            window=self.window,
            trace=trace,
            verilog=self.verilog,
        )
        counts = result.cycles, commands, scalar_loads, result.counters, result.dram
        launch = Launch(name, *counts, waves, trace, profile_of(result))
        for device in *self._outer, self:
            device.launches.append(launch)
        return result

    def _numbered(self, path: Path | None) -> Path | None:
        owner = next(each for each in (*self._outer, self) if path in (each._waves, each._trace))
        if path and owner.launches:
            return path.with_suffix(f".{len(owner.launches)}{path.suffix}")
        return path
