"""From the names and paths that a user gives to the cases to run."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from veclane.io.names import choose
from veclane.isa.config import Config
from veclane.workloads.files import SUFFIXES, find_files, read_workload
from veclane.workloads.method import PATTERN_LENGTH, Method
from veclane.workloads.patterns import PATTERNS, pattern
from veclane.workloads.workload import Op, Workload

from .case import Case
from .rates import RATES, rate_case, rate_count
from .streams import stream_trials

_SUITES = ("gather", "scatter", "rates")


@dataclass
class Plan:
    """Every file is read as it is added, so that a bad one is reported before any simulation."""

    config: Config
    method: Method
    op: Op | None = None
    column: str | None = None
    cases: list[Case] = field(default_factory=list, init=False)
    notes: list[str] = field(default_factory=list, init=False)

    def add(self, sources: Iterable[str]) -> None:
        """Each source is a file, a folder or else the name of something built in."""
        for source in sources:
            if not source:
                raise ValueError("the name of a workload is empty")
            if (path := Path(source)).is_dir():
                for file in index_files(path, self.notes.append):
                    self._add_file(file, file.relative_to(path).as_posix())
            elif is_path(source):
                taken = any(case.name == path.name for case in self.cases)
                self._add_file(path, source if taken else path.name)
            else:
                self._add_built_in(source)
        if not self.cases:
            raise ValueError(f"there is nothing to run: {'; '.join(self.notes)}")
        self.cases.sort(key=lambda case: (_SUITES.index(case.suite), case.built_in))
        self.notes = list(dict.fromkeys(self.notes))

    def _add_file(self, path: Path, name: str) -> None:
        self._add_workload(name, read_workload(path, self.method, self.column), built_in=False)

    def _add_built_in(self, name: str) -> None:
        # A case that is about another preset says nothing of the user's own hardware.
        rates = [name for name in RATES if self.config == Config() or not RATES[name].preset]
        groups = {"patterns": list(PATTERNS), "rates": rates}
        name = choose("file or built-in workload", name, [*groups, *PATTERNS, *RATES])
        for member in groups.get(name, [name]):
            if member in PATTERNS:
                self._add_workload(member, pattern(member, self.method), built_in=True)
            else:
                self._add_rate(member)

    def _add_rate(self, name: str) -> None:
        length = self.method.length
        self.cases.append(rate_case(name, length))
        if (shrink := PATTERN_LENGTH // rate_count(self.config, length)) > 1:
            self.notes.append(f"the rates run at 1/{shrink} of their size, to fit UB and --length")
        if self.method != Method(length):
            self.notes.append("--dtype, --row and --whole do not change the rates")

    def _add_workload(self, name: str, workload: Workload, *, built_in: bool) -> None:
        self.notes += [f"{name}: {note}" for note in workload.notes]
        most = self.method.capacity(self.config)
        for op in (self.op,) if self.op else workload.usual_ops:
            if not (sample := workload.samples.get(op)):
                self.notes += [f"{name} has no {op} entry"] * bool(self.op)
                continue
            trials = partial(stream_trials, op, sample, self.method)
            self.cases.append(Case(name, op, trials, sample=sample, built_in=built_in))
            if sample.is_estimate:
                self.notes.append(f"{name} as a {op} is {sample.summary}")
            if not self.method.whole and any(len(w.indices) > most for w in sample.windows):
                self.notes.append(
                    f"streams run in pieces of {most:,} indices, each from an empty cache, "
                    f"to fit ub_bytes={self.config.ub_bytes}"
                )


def is_path(source: str, folder: Path = Path()) -> bool:
    """Whether a workload's name means a file or a folder, and not something built in."""
    path = Path(source)
    return (folder / path).exists() or bool(path.suffix) or len(path.parts) > 1


def index_files(
    folder: Path, note: Callable[[str], None], skip: Callable[[Path], bool] = lambda _: False
) -> list[Path]:
    """The index files under a folder, except those to ``skip``."""
    files, others = ([path for path in paths if not skip(path)] for paths in find_files(folder))
    if not files:
        raise ValueError(f"{folder} holds no file that ends in {', '.join(SUFFIXES)}")
    if others:
        names = ", ".join(path.name for path in others[:5]) + ", ..." * (len(others) > 5)
        note(f"{folder}: files of unknown type are left out ({names})")
    return files
