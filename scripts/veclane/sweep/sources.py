"""From the workloads that a sweep's file names to the work to run."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from veclane.bench.plan import index_files, is_path
from veclane.bench.rates import RATES
from veclane.inputs.kernel import read_kernel
from veclane.inputs.names import choose
from veclane.kernel.file import MAGIC
from veclane.workloads.files import read_workload
from veclane.workloads.patterns import PATTERNS, pattern
from veclane.workloads.workload import OPS, Op, Workload

from .work import KernelWork, RateWork, StreamWork, Work

#: A sweep chooses the memory and the hardware, so it has no use for a rate that is about either.
_RATES = [name for name, rate in RATES.items() if not (rate.latency or rate.preset)]
_GROUPS = {"patterns": list(PATTERNS), "rates": _RATES}

Note = Callable[[str], None]


@dataclass(frozen=True)
class Source:
    """An entry of ``workloads``."""

    name: str
    ops: tuple[Op, ...] = ()
    """With none, indices run as a gather, unless their file has only scatters."""
    column: str | None = None


def read_sources(
    sources: Iterable[Source], folder: Path, length: int, note: Note
) -> Iterator[Work]:
    """Each workload once. Files are relative to ``folder``."""
    seen = set()
    for source in sources:
        for work in _read(source, folder, length, note):
            if (work.name, work.op) not in seen:
                seen.add((work.name, work.op))
                yield work


def _read(source: Source, folder: Path, length: int, note: Note) -> Iterator[Work]:
    def indices(path: Path, name: str) -> Iterator[Work]:
        name += f" [{source.column}]" if source.column else ""
        return _streams(name, read_workload(path, length, source.column), source.ops, note)

    path = folder / (Path.home() / source.name[2:] if source.name[:2] == "~/" else source.name)
    if not is_path(source.name, folder):
        chosen = choose("file or built-in workload", source.name, [*_GROUPS, *PATTERNS, *_RATES])
        for name in _GROUPS.get(chosen, [chosen]):
            if name in PATTERNS:
                yield from _streams(name, pattern(name, length), source.ops, note)
            else:
                yield RateWork(name, length)
    elif path.is_dir():
        for file in index_files(path, note):
            yield from indices(file, Path(source.name, file.relative_to(path)).as_posix())
    elif _is_kernel(path):
        yield KernelWork.of(source.name, read_kernel(path)[0])
    else:
        yield from indices(path, source.name)


def _is_kernel(path: Path) -> bool:
    if path.suffix.lower() in (".py", ".vlk"):
        return True
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(MAGIC)) == MAGIC


def _streams(name: str, workload: Workload, ops: tuple[Op, ...], note: Note) -> Iterator[Work]:
    for text in workload.notes:
        note(f"{name}: {text}")
    present: list[Op] = [op for op in OPS if workload.streams[op]]
    for op in ops or present[:1]:
        if streams := workload.streams[op]:
            yield StreamWork(name, op, streams)
        else:
            note(f"{name} has no {op} entry")
