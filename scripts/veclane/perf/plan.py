"""From the names and paths that a user gives to the cases to run."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from veclane.io.names import choose
from veclane.isa.config import Config
from veclane.workloads.files import find_files, read_workload
from veclane.workloads.patterns import PATTERNS, pattern
from veclane.workloads.workload import STREAM_LENGTH, Op, Stream, Workload

from .case import Case
from .rates import RATES, rate_case, rate_count
from .streams import longest_stream, stream_trial

_GROUPS = ("patterns", "rates")
_SUITES = ("gather", "scatter", "rates")


@dataclass
class Plan:
    """Every file is read as it is added, so that a bad one is reported before any simulation."""

    config: Config
    op: Op | None = None
    column: str | None = None
    length: int = STREAM_LENGTH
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
                names = [*_GROUPS, *PATTERNS, *RATES]
                self._add_built_in(choose("file or built-in workload", source, names))
        if not self.cases:
            raise ValueError(f"there is nothing to run: {'; '.join(self.notes)}")
        self.cases.sort(key=lambda case: (_SUITES.index(case.suite), case.built_in))
        self.notes = list(dict.fromkeys(self.notes))

    def _add_file(self, path: Path, name: str) -> None:
        self._add_workload(name, read_workload(path, self.length, self.column), built_in=False)

    def _add_built_in(self, name: str) -> None:
        if name == "patterns":
            members = list(PATTERNS)
        elif name == "rates":
            # A case that is about another preset says nothing of the user's own hardware.
            members = [n for n in RATES if self.config == Config() or not RATES[n].preset]
        else:
            members = [name]
        for member in members:
            if member in PATTERNS:
                self._add_workload(member, pattern(member, self.length), built_in=True)
                continue
            self.cases.append(rate_case(member, self.length))
            if (shrink := STREAM_LENGTH // rate_count(self.config, self.length)) > 1:
                self.notes.append(
                    f"the rates run at 1/{shrink} of their size, to fit UB and --length"
                )

    def _add_workload(self, name: str, workload: Workload, *, built_in: bool) -> None:
        self.notes += [f"{name}: {note}" for note in workload.notes]
        most = longest_stream(self.config)
        for op in (self.op,) if self.op else workload.usual_ops:
            streams = workload.streams[op]
            if streams:
                self.cases.append(_stream_case(name, op, [s[:most] for s in streams], built_in))
            elif self.op:
                self.notes.append(f"{name} has no {op} entry")
            if any(len(stream) > most for stream in streams):
                self.notes.append(
                    f"streams are cut to their first {most:,} indices, "
                    f"to fit ub_bytes={self.config.ub_bytes}"
                )


def is_path(source: str, folder: Path = Path()) -> bool:
    """Whether a workload's name means a file or a folder, and not something built in."""
    path = Path(source)
    return (folder / path).exists() or bool(path.suffix) or len(path.parts) > 1


def index_files(folder: Path, note: Callable[[str], None]) -> list[Path]:
    files, others = find_files(folder)
    if not files:
        raise ValueError(f"{folder} holds no .npy, .txt, .csv, .mtx or .json file")
    if others:
        names = ", ".join(path.name for path in others[:5]) + ", ..." * (len(others) > 5)
        note(f"{folder}: files of unknown type are left out ({names})")
    return files


def _stream_case(name: str, op: Op, streams: list[Stream], built_in: bool) -> Case:
    return Case(
        name=name,
        suite=op,
        trials=lambda config: (stream_trial(op, stream, config) for stream in streams),
        built_in=built_in,
    )
