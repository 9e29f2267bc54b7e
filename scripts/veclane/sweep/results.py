"""What a sweep found, and ``results.json``, which holds all of it.

Only plain values are stored, and no `Config`, so a file opens whatever becomes of the hardware.
"""

from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from shlex import join
from typing import Any

from veclane.io.command_line import describe, options_for
from veclane.io.sealed import SealedFormat
from veclane.io.text import errors_in
from veclane.isa.config import Config
from veclane.synth import liberty
from veclane.synth.report import LABELS
from veclane.toolchain.cache import digest

_FORMAT = SealedFormat("veclane-sweep", 1, "results", digest, "the results.json of a sweep")

#: The `Results.synth` of a sweep that maps to a Liberty library.
CELLS = "cells"
#: Its resources. The total has an estimate for the RAMs.
CELL_LABELS = {"total_area": "total area", **liberty.LABELS}

OK = "ok"
#: The combination cannot be built, or the workload does not fit it.
REFUSED = "refused"
#: A job failed, or its result differs from the golden model's.
FAILED = "failed"
#: It has cycles and an area, but no frequency.
UNROUTED = "unrouted"
#: The sweep was stopped before the row's simulation or its synthesis had ended.
INTERRUPTED = "interrupted"


@dataclass(frozen=True)
class Design:
    """One combination of the hardware's fields."""

    config: dict[str, int]
    name: str = ""
    generate: str = ""
    """The command that writes its Verilog."""
    status: str = OK
    reason: str = ""
    area: dict[str, int] = field(default_factory=dict)
    blocks: dict[str, dict[str, int]] = field(default_factory=dict)
    fits: bool | None = None
    fmax_mhz: float | None = None

    def named_for(self, config: Config) -> "Design":
        line = join(["veclane", "generate", "-o", "out", *options_for(config)])
        return replace(self, name=describe(config), generate=line)


@dataclass(frozen=True)
class Row:
    """One workload on one design with one memory. Those two are places in the lists."""

    design: int
    memory: int
    workload: str
    op: str
    status: str
    reason: str
    elements: int = 0
    limit_cycles: int = 0
    counters: dict[str, int] = field(default_factory=dict)
    """Empty if the row has no figures."""

    @property
    def case(self) -> tuple[str, str]:
        return self.workload, self.op

    @property
    def rate(self) -> float:
        return self.elements / self.counters["cycles"]

    @property
    def limit(self) -> float:
        return self.elements / self.limit_cycles


@dataclass(frozen=True)
class Results:
    title: str
    synth: str
    tools: dict[str, str]
    notes: list[str]
    designs: list[Design]
    memories: list[dict[str, Any]]
    rows: list[Row]

    @property
    def is_complete(self) -> bool:
        """Whether it has figures, and every job ended well."""
        statuses = {row.status for row in self.rows}
        return statuses != {REFUSED} and not statuses & {FAILED, INTERRUPTED}

    @property
    def resources(self) -> dict[str, str]:
        """The label of each entry of a design's area."""
        return CELL_LABELS if self.synth == CELLS else LABELS

    @property
    def costs(self) -> tuple[str, ...]:
        """The resources that a design pays for its throughput with."""
        return ("total_area",) if self.synth == CELLS else ("luts", "rams")

    @property
    def swept(self) -> list[str]:
        """The fields of the hardware and of the memory that have more than one value."""
        groups = [design.config for design in self.designs], self.memories
        return [name for g in groups for name in g[0] if len({each[name] for each in g}) > 1]

    def describe_memory(self, number: int) -> str:
        memory = self.memories[number]
        shown = ["latency", *self.swept, *["dram", "clock_mhz"] * bool(memory.get("dram"))]
        return ", ".join(f"{k}={v}" for k, v in memory.items() if k in shown and v is not None)

    def renamed(self) -> "Results":
        """With each design named by this release's presets, which may not be those of the file's.

        Otherwise a stored ``--preset=default`` would generate other hardware than was measured.
        """
        designs = list(map(_renamed, self.designs))
        if designs == self.designs:
            return self
        note = (
            "another release measured these designs, and its presets differed. They have new names "
            "for the same fields, but their area and speed may have changed: run the sweep again"
        )
        return replace(self, designs=designs, notes=[*self.notes, note])

    def encode(self) -> bytes:
        return _FORMAT.encode(asdict(self))

    @staticmethod
    def open(path: Path) -> "Results":
        with errors_in(path):
            content = _FORMAT.read(path)
            try:
                designs = [Design(**design) for design in content.pop("designs")]
                rows = [Row(**row) for row in content.pop("rows")]
                return Results(**content, designs=designs, rows=rows)
            except (AttributeError, LookupError, TypeError):
                raise ValueError("the results are not laid out as their version says") from None


def _renamed(design: Design) -> Design:
    if "--preset" not in design.generate:
        return design
    try:
        return design.named_for(Config.stored(design.config))
    except (TypeError, ValueError):
        return replace(design, generate="")  # This release cannot build it.
