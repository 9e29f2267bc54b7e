"""Running programs on a design, under either simulator."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

from veclane.io.progress import progress_bar
from veclane.isa.config import Config
from veclane.isa.program import Origin, Program
from veclane.toolchain.disk import scratch

from . import recorder
from .backends import icarus, verilator
from .backends.job import Job, Test, Value, executing
from .backends.transcript import Transcript, print_output
from .design import Design
from .errors import BuildError, SimulationError
from .memory import Memory
from .recorder.timeline import Timeline, read_timeline
from .result import Outcome
from .user_verilog import UserVerilog
from .waves import Window, waves_kept, with_counters

SIMULATORS = {"icarus": icarus, "verilator": verilator}

#: The periods into which an ordinary run is cut: enough for a picture in a notebook.
FEW_SAMPLES = 256
#: A run that lasts this long gets a progress bar.
_BAR_SECONDS = 2.0


def simulate(
    test: Test[Value],
    design: Design,
    *,
    backend: str,
    config: Config,
    memory: Memory = Memory(),  # noqa: B008 (frozen)
    name: str = "run",
    waves: Path | None = None,
    window: Window | None = None,
    origins: Sequence[Origin] = (),
    show: Callable[[str], object] = print_output,
    progress: Callable[[int, int], object] = lambda *_: None,
) -> tuple[Value, dict[str, str]]:
    """Build a design if need be, reset it under the bus monitor, and let ``test`` drive it.

    Returns the test's value, and the watchers' logs by stem. For ``show`` and ``progress``, see
    `Transcript`. The commands' ``origins`` are written beside the waves.
    """
    job = Job(name, test, config, memory, design.backdoor)
    with scratch() as folder, waves_kept(waves, folder, window, origins) as recording:
        design = with_counters(design) if recording else design
        transcript = Transcript(design, folder, show, progress)
        value = SIMULATORS[backend].run(job, design, recording, folder, transcript)
        return value, {log.stem: log.read_text(errors="replace") for log in folder.glob("*.log")}


@dataclass(frozen=True)
class Simulator:
    """A simulator, a lane and a memory: all that it takes to repeat a run, cycle for cycle."""

    backend: str
    config: Config
    memory: Memory
    verilog: UserVerilog | None = None
    """A lane of ``config``, in place of the generated one."""

    def run(
        self,
        program: Program,
        *,
        waves: Path | None = None,
        window: Window | None = None,
        samples: int = FEW_SAMPLES,
        observe: Callable[[Timeline], object] = lambda _: None,
    ) -> Outcome:
        """With the recorder's timeline, if the lane has the probes for it.

        ``observe`` gets that timeline too, even of a run that raises `SimulationError`.
        """
        with scratch() as folder:
            record = folder / "record"
            plusargs = recorder.plusargs(record, samples=samples)
            read = partial(read_timeline, record, commands=len(program.commands), samples=samples)
            try:
                outcome = self._simulate(
                    program, plusargs, self.backend, print_output, waves, window
                )
            except SimulationError:
                with suppress(OSError):  # There may be no record, and the error says more.
                    observe(read())
                raise
            if self.missing_probe:
                return outcome
            observe(timeline := read())
        return replace(outcome, timeline=timeline)

    def record_writes(self, program: Program, record: Path) -> None:
        """Run a program for its record alone, which is complete after a `SimulationError` too."""
        plusargs = recorder.plusargs(record, samples=1, writes=True)
        self._simulate(program, plusargs, "again, to find the cause", lambda _: None)

    @cached_property
    def missing_probe(self) -> str | None:
        """Why the recorder cannot watch this lane, if the simulator cannot connect the two."""
        if self.verilog is None:
            return None
        try:
            SIMULATORS[self.backend].elaborate(self._design(recorded=True), self.config)
        except BuildError:
            SIMULATORS[self.backend].elaborate(self._design(recorded=False), self.config)
            return "the Verilog lacks inner signals of the generated lane"
        return None

    def _design(self, *, recorded: bool) -> Design:
        design = Design.of(self.config, self.verilog)
        return design.watched(recorder.watcher(self.config, design.verilog)) if recorded else design

    def _simulate(
        self,
        program: Program,
        plusargs: tuple[str, ...],
        label: str,
        show: Callable[[str], object],
        waves: Path | None = None,
        window: Window | None = None,
    ) -> Outcome:
        design = replace(self._design(recorded=not self.missing_probe), plusargs=plusargs)
        total = len(program.commands)

        def progress(cycle: int, left: int) -> None:
            sent = total - left
            update(sent, f"{label}: {sent:,} of {total:,} commands sent, {cycle:,} cycles")

        with progress_bar(total, delay=_BAR_SECONDS) as update:
            [outcome], _ = simulate(
                executing([program]),
                design,
                backend=self.backend,
                config=self.config,
                memory=self.memory,
                waves=waves,
                window=window,
                origins=program.origins,
                show=show,
                progress=progress,
            )
        return outcome
