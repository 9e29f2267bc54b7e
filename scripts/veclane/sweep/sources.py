"""From the workloads that a sweep's file names to the cases to run."""

from collections.abc import Iterable
from os.path import normpath
from pathlib import Path
from typing import NamedTuple

from veclane.kernel import is_kernel_file, read_kernel
from veclane.perf.plan import Plan, built_in_names, is_path
from veclane.perf.rates import RATES
from veclane.workloads.method import Method
from veclane.workloads.workload import Op

from .folder import is_output
from .work import kernel_case

#: A sweep chooses the memory and the hardware, so it has no use for a rate that is about either.
_BUILT_IN = built_in_names(r.name for r in RATES.values() if not (r.latency or r.preset))


class Source(NamedTuple):
    """An entry of ``workloads``."""

    name: str
    ops: list[Op]
    has_own_ops: bool
    """Otherwise they are the whole sweep's, which only indices heed."""
    column: str | None


def read_sources(
    sources: Iterable[Source], folder: Path, method: Method
) -> tuple[Plan, list[Path]]:
    """Each workload once, and the files that were read. Paths are relative to ``folder``."""
    plan, files = Plan(method, _BUILT_IN, one_op=True), []
    for name, ops, has_own_ops, column in sources:
        path = folder / (Path.home() / name[2:] if name.startswith("~/") else name)
        if name in _BUILT_IN and path.exists():
            kind = "folder" if path.is_dir() else "file"
            plan.note(f"{name} is the built-in workload: for the {kind}, write ./{name}")
        if name in _BUILT_IN or not is_path(name, folder):
            plan.add_built_in(name, ops)
        elif path.is_dir() or not _is_kernel(path):
            for file in plan.index_files(path, skip=is_output) if path.is_dir() else [path]:
                shown = name if file == path else Path(name, file.relative_to(path)).as_posix()
                plan.add_file(file, f"{shown} [{column}]" if column else shown, ops, column)
                files.append(file)
            continue
        else:
            plan.cases.append(kernel_case(name, read_kernel(path)[0]))
            files.append(path)
        if column is not None:
            raise ValueError(f"column is only for index files, and {name} is not one")
        if has_own_ops and not plan.cases[-1].op:
            raise ValueError(f"op is only for indices, and {name} has its own commands")
    plan.require_cases()

    # A file counts once, however its path is spelled. `./random` is not `random`.
    distinct = {}
    for case in plan.cases:
        identity = case.name if case.built_in else folder / normpath(case.name)
        distinct.setdefault((identity, case.op), case)
    plan.cases = list(distinct.values())
    return plan, files


def _is_kernel(path: Path) -> bool:
    return path.suffix.lower() in (".py", ".vlk") or (path.is_file() and is_kernel_file(path))
