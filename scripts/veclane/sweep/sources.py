"""From the workloads that a sweep's file names to the work to run."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from os.path import normpath
from pathlib import Path

from veclane.io.names import choose
from veclane.kernel import is_kernel_file, read_kernel
from veclane.perf.plan import index_files, is_path
from veclane.perf.rates import RATES
from veclane.workloads.files import read_workload
from veclane.workloads.method import Method
from veclane.workloads.patterns import PATTERNS, pattern
from veclane.workloads.workload import OPS, Op, Workload

from .folder import is_output
from .work import Work, kernel_work, rate_work, stream_work

#: A sweep chooses the memory and the hardware, so it has no use for a rate that is about either.
_RATES = [name for name, rate in RATES.items() if not (rate.latency or rate.preset)]
_GROUPS = {"patterns": list(PATTERNS), "rates": _RATES}
_BUILT_IN = [*_GROUPS, *PATTERNS, *_RATES]


@dataclass(frozen=True)
class Source:
    """An entry of ``workloads``."""

    name: str
    ops: tuple[Op, ...] = ()
    """With none, indices run as a gather, unless their file has only scatters."""
    column: str | None = None
    has_own_ops: bool = False
    """Otherwise they are the whole sweep's, which only indices heed."""


@dataclass
class WorkloadReader:
    folder: Path
    """What paths are relative to."""
    method: Method
    notes: list[str] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)

    def read(self, sources: Iterable[Source]) -> Iterator[Work]:
        """Each workload once."""
        seen = set()
        for work in chain.from_iterable(map(self._read, sources)):
            # A file counts once, however its path is spelled. `./random` is not `random`.
            name = work.name if work.name in _BUILT_IN else self.folder / normpath(work.name)
            if (identity := (name, work.op)) not in seen:
                seen.add(identity)
                yield work

    def _read(self, source: Source) -> Iterator[Work]:
        name = source.name
        path = self.folder / (Path.home() / name[2:] if name.startswith("~/") else name)
        if name in _BUILT_IN and path.exists():
            kind = "folder" if path.is_dir() else "file"
            self.notes.append(f"{name} is the built-in workload: for the {kind}, write ./{name}")
        if name in _BUILT_IN or not is_path(name, self.folder):
            chosen = choose("file or built-in workload", name, _BUILT_IN)
            for member in _GROUPS.get(chosen, [chosen]):
                _refuse_options(source, takes_ops=member in PATTERNS)
                if member in PATTERNS:
                    yield from self._streams(member, pattern(member, self.method), source)
                else:
                    yield rate_work(member, self.method.length)
        elif path.is_dir():
            for file in index_files(path, self.notes.append, skip=is_output):
                inner = Path(name, file.relative_to(path))
                yield from self._indices(inner.as_posix(), file, source)
        elif path.suffix.lower() in (".py", ".vlk") or (path.is_file() and is_kernel_file(path)):
            _refuse_options(source, takes_ops=False)
            self.files.append(path)
            yield kernel_work(name, read_kernel(path)[0])
        else:
            yield from self._indices(name, path, source)

    def _indices(self, name: str, path: Path, source: Source) -> Iterator[Work]:
        self.files.append(path)
        name += f" [{source.column}]" if source.column else ""
        return self._streams(name, read_workload(path, self.method, source.column), source)

    def _streams(self, name: str, workload: Workload, source: Source) -> Iterator[Work]:
        self.notes += [f"{name}: {note}" for note in workload.notes]
        present: list[Op] = [op for op in OPS if op in workload.samples]
        for op in source.ops or present[:1]:
            if op not in present:
                self.notes.append(f"{name} has no {op} entry")
                continue
            if (sample := workload.samples[op]).is_estimate:
                self.notes.append(f"{name} ({op}): {sample.summary}")
            yield stream_work(name, op, sample, self.method)


def _refuse_options(source: Source, *, takes_ops: bool) -> None:
    if source.column is not None:
        raise ValueError(f"column is only for index files, and {source.name} is not one")
    if source.has_own_ops and not takes_ops:
        raise ValueError(f"op is only for indices, and {source.name} has its own commands")
