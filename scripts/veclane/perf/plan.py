"""From the names and paths that a user gives to the cases to run."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from veclane.io.names import choose
from veclane.isa.config import Config
from veclane.workloads.files import SUFFIXES, find_files, read_workload
from veclane.workloads.method import Method
from veclane.workloads.patterns import PATTERNS, pattern
from veclane.workloads.workload import Op, Workload

from .case import SUITES, Case
from .rates import RATES, rate_cases
from .streams import stream_case


@dataclass
class Plan:
    """Every file is read as it is added, so that a bad one is reported before any simulation.

    Where no ``ops`` are given, indices run as their usual ones, or with ``one_op`` as the first.
    """

    method: Method
    built_in: Mapping[str, list[str]]
    """The patterns or the rates that each name stands for."""
    one_op: bool = False
    cases: list[Case] = field(default_factory=list, init=False)
    notes: list[str] = field(default_factory=list, init=False)

    def add_file(self, path: Path, name: str, ops: Sequence[Op], column: str | None) -> None:
        self._add(name, read_workload(path, self.method, column), ops, built_in=False)

    def add_built_in(self, name: str, ops: Sequence[Op]) -> None:
        for member in self.built_in[choose("file or built-in workload", name, self.built_in)]:
            if member in PATTERNS:
                self._add(member, pattern(member, self.method), ops, built_in=True)
            else:
                self.cases.append(rate_cases(self.method.length)[member])

    def index_files(self, folder: Path, skip: Callable[[Path], bool] | None = None) -> list[Path]:
        """Those under a folder, except those to ``skip``."""
        files, others = find_files(folder, skip)
        if not files:
            raise ValueError(f"{folder} holds no file that ends in {', '.join(SUFFIXES)}")
        if others:
            names = ", ".join(path.name for path in others[:5]) + ", ..." * (len(others) > 5)
            self.note(f"{folder}: files of unknown type are left out ({names})")
        return files

    def note(self, *notes: str) -> None:
        self.notes = list(dict.fromkeys([*self.notes, *notes]))

    def require_cases(self) -> None:
        if not self.cases:
            raise ValueError(f"there is nothing to run: {'; '.join(self.notes)}")

    def _add(self, name: str, workload: Workload, ops: Sequence[Op], *, built_in: bool) -> None:
        self.note(*(f"{name}: {note}" for note in workload.notes))
        usual: list[Op] = [op for op in workload.usual_ops if op in workload.samples]
        for op in ops or usual[: 1 if self.one_op else None]:
            source: Op = "scatter" if op == "scatter-add" else op
            if not (sample := workload.samples.get(source)):
                self.note(f"{name} has no {source} entry")
                continue
            self.cases.append(stream_case(name, op, sample, self.method, built_in=built_in))
            if sample.is_estimate:
                self.note(f"{name} ({op}): {sample.summary}")


def built_in_names(rates: Iterable[Case], grouped: Iterable[Case]) -> dict[str, list[str]]:
    """For a `Plan` that offers the patterns and these rates. "rates" stands for the ``grouped``."""
    groups = {"patterns": list(PATTERNS), "rates": [rate.name for rate in grouped]}
    return groups | {name: [name] for name in (*PATTERNS, *(rate.name for rate in rates))}


def is_path(source: str, folder: Path = Path()) -> bool:
    """Whether a workload's name means a file or a folder, and not something built in."""
    path = Path(source)
    return (folder / path).exists() or bool(path.suffix) or len(path.parts) > 1


def plan_bench(
    sources: Iterable[str], config: Config, method: Method, op: Op | None, column: str | None
) -> Plan:
    """Each source is a file, a folder or else the name of something built in."""
    # A case that is about another preset says nothing of the user's own hardware.
    rates = [rate for rate in RATES.values() if config == Config() or not rate.preset]
    rates = [rate for rate in rates if config.arithmetic or not rate.arithmetic]
    plan = Plan(method, built_in_names(RATES.values(), rates))
    ops: list[Op] = [op] if op else []
    for source in sources:
        if not source:
            raise ValueError("the name of a workload is empty")
        if (path := Path(source)).is_dir():
            for file in plan.index_files(path):
                plan.add_file(file, file.relative_to(path).as_posix(), ops, column)
        elif is_path(source):
            taken = any(case.name == path.name for case in plan.cases)
            plan.add_file(path, source if taken else path.name, ops, column)
        else:
            plan.add_built_in(source, ops)
    plan.require_cases()
    plan.cases.sort(key=lambda case: (SUITES.index(case.suite), case.built_in))
    return plan
