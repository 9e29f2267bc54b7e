"""From the workloads that a sweep's file names to the work to run."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from os.path import normpath
from pathlib import Path

from veclane.io.names import choose
from veclane.kernel import is_kernel_file, read_kernel
from veclane.perf.plan import index_files, is_path
from veclane.perf.rates import RATES
from veclane.workloads.files import read_workload
from veclane.workloads.patterns import PATTERNS, pattern
from veclane.workloads.workload import OPS, Op, Workload

from .work import KernelWork, RateWork, StreamWork, Work

#: A sweep chooses the memory and the hardware, so it has no use for a rate that is about either.
_RATES = [name for name, rate in RATES.items() if not (rate.latency or rate.preset)]
_GROUPS = {"patterns": list(PATTERNS), "rates": _RATES}
_BUILT_IN = [*_GROUPS, *PATTERNS, *_RATES]

Note = Callable[[str], None]


@dataclass(frozen=True)
class Source:
    """An entry of ``workloads``."""

    name: str
    ops: tuple[Op, ...] = ()
    """With none, indices run as a gather, unless their file has only scatters."""
    column: str | None = None
    has_own_ops: bool = False
    """Otherwise they are the whole sweep's, which only indices heed."""


def read_sources(
    sources: Iterable[Source], folder: Path, length: int, note: Note
) -> Iterator[Work]:
    """Each workload once. Files are relative to ``folder``."""
    seen = set()
    for source in sources:
        for work in _read(source, folder, length, note):
            # A file counts once, however its path is spelled. `./random` is not `random`.
            name = work.name if work.name in _BUILT_IN else folder / normpath(work.name)
            if (identity := (name, work.op)) not in seen:
                seen.add(identity)
                yield work


def _read(source: Source, folder: Path, length: int, note: Note) -> Iterator[Work]:
    def indices(path: Path, name: str) -> Iterator[Work]:
        name += f" [{source.column}]" if source.column else ""
        return _streams(name, read_workload(path, length, source.column), source.ops, note)

    path = folder / (Path.home() / source.name[2:] if source.name[:2] == "~/" else source.name)
    if source.name in _BUILT_IN and path.exists():
        kind = "folder" if path.is_dir() else "file"
        note(f"{source.name} is the built-in workload: for the {kind}, write ./{source.name}")
    if source.name in _BUILT_IN or not is_path(source.name, folder):
        chosen = choose("file or built-in workload", source.name, _BUILT_IN)
        for name in _GROUPS.get(chosen, [chosen]):
            _refuse_options(source, takes_ops=name in PATTERNS)
            if name in PATTERNS:
                yield from _streams(name, pattern(name, length), source.ops, note)
            else:
                yield RateWork(name, length)
    elif path.is_dir():
        for file in index_files(path, note):
            yield from indices(file, Path(source.name, file.relative_to(path)).as_posix())
    elif _is_kernel(path):
        _refuse_options(source, takes_ops=False)
        yield KernelWork.of(source.name, read_kernel(path)[0])
    else:
        yield from indices(path, source.name)


def _refuse_options(source: Source, *, takes_ops: bool) -> None:
    if source.column is not None:
        raise ValueError(f"column is only for index files, and {source.name} is not one")
    if source.has_own_ops and not takes_ops:
        raise ValueError(f"op is only for indices, and {source.name} has its own commands")


def _is_kernel(path: Path) -> bool:
    if path.suffix.lower() in (".py", ".vlk"):
        return True
    return path.is_file() and is_kernel_file(path)


def _streams(name: str, workload: Workload, ops: tuple[Op, ...], note: Note) -> Iterator[Work]:
    for text in workload.notes:
        note(f"{name}: {text}")
    present: list[Op] = [op for op in OPS if workload.streams[op]]
    for op in ops or present[:1]:
        if streams := workload.streams[op]:
            yield StreamWork(name, op, streams)
        else:
            note(f"{name} has no {op} entry")
