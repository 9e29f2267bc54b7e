"""Reading a sweep's TOML file."""

import gzip
import tomllib
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import asdict, dataclass, fields
from functools import partial
from itertools import product
from math import prod
from os.path import normpath
from pathlib import Path
from typing import Any, cast

from veclane.io.names import choose, same_name
from veclane.io.options import read_field, read_integer
from veclane.io.text import errors_in, read_text
from veclane.isa.config import PRESETS, Config
from veclane.kernel import is_kernel_file, read_kernel
from veclane.perf.case import Case
from veclane.perf.plan import Plan, built_in_names, is_path
from veclane.perf.rates import RATES
from veclane.sim import Memory
from veclane.sim.dram import DEVICES
from veclane.sim.simulator import SIMULATORS
from veclane.synth.library import LIBRARY, copy_library
from veclane.toolchain import disk
from veclane.workloads.method import Method
from veclane.workloads.workload import ALL_OPS, Op

from .folder import is_output
from .results import CELLS
from .work import kernel_case

MAX_COMBINATIONS = 1_000
MAX_ROWS = 20_000
_MAX_CHARACTERS = 1 << 20
_REALS = {"stall": "a chance, such as 0.1", "clock_mhz": "a number, such as 800"}
_SYNTH = ("none", "area", "route")
#: A sweep chooses the memory and the hardware, so it has no use for a rate that is about either.
_RATES = [rate for rate in RATES.values() if not (rate.latency or rate.preset)]
#: The group has the rates that every design can run.
_BUILT_IN = built_in_names(_RATES, [rate for rate in _RATES if not rate.arithmetic])

_TOP = "above the first table"
_SETTINGS = ["base", "workloads", "op", "length", "dtype", "row", "synth", "liberty", "backend"]
#: The keys that each part of the file takes.
_KEYS = {
    _TOP: [*_SETTINGS, "config", "memory"],
    "under [config]": ["preset", *(field.name for field in fields(Config))],
    "under [memory]": [field.name for field in fields(Memory)],
    "in a workload's table": ["source", "op", "column"],
}

Table = dict[str, Any]


@dataclass(frozen=True)
class Study:
    """Every combination runs every workload with every memory."""

    title: str
    combinations: list[dict[str, int]]
    """Each has every field of `Config`, but need not be one that can be built."""
    memories: list[Memory]
    memory_fields: list[Table]
    """Those of each memory, with a DRAM's path as the file gives it."""
    workloads: list[Case]
    synth: str
    backend: str
    notes: list[str]
    inputs: list[Path]
    """Every file that was read."""
    library: bytes = b""
    """The Liberty file's text, compressed, if `synth` is `CELLS`. Workers need no copy."""


def read_study(path: Path) -> Study:
    """Every workload is read here, so that a bad one is reported before any job starts."""
    with errors_in(path):
        top = _keys(tomllib.loads(read_text(path, _MAX_CHARACTERS)), _TOP)
        base = _names("base", top.get("base", "default"), PRESETS)
        combinations = _combinations(top, "config", {"preset": base}, _config)
        timings = _combinations(top, "memory", {}, partial(_memory_fields, path.parent))
        memories = [_memory(path.parent, timing) for timing in timings]
        synth = _name("synth", top.get("synth", "area"), _SYNTH)
        backend = _name("backend", top.get("backend", "verilator"), SIMULATORS)
        sizes: Table = {key: read_integer(key, top[key]) for key in ("length", "row") if key in top}
        method = Method(dtype=str(top.get("dtype", Method.dtype)), **sizes)
        if "workloads" not in top:
            raise ValueError('there are no workloads: add a line such as workloads = ["random"]')
        plan, inputs, library = Plan(method, _BUILT_IN, one_op=True), [path], b""
        if "liberty" in top:
            inputs.append(_library_path(top["liberty"], path.parent, synth, memories))
            synth, library = CELLS, _read_library(inputs[-1])
            timings = [timing | {"clock_mhz": None} for timing in timings]
        inputs += {memory.file for memory in memories if memory.file}
        for entry in _values("workloads", top["workloads"]):
            inputs += _add_workload(plan, entry, top, path.parent)
        plan.require_cases()
        cases = _distinct(plan.cases, path.parent)
        if len(combinations) * len(memories) * len(cases) > MAX_ROWS:
            raise ValueError(f"a sweep has at most {MAX_ROWS:,} rows: split this one")
    if "dtype" in top or "row" in top:
        plan.note(f"each index names a row of {method.row:,} {method.dtype}")
    parts = combinations, memories, timings, cases
    return Study(path.name, *parts, synth, backend, plan.notes, inputs, library)


def _library_path(name: object, folder: Path, synth: str, memories: list[Memory]) -> Path:
    if not isinstance(name, str) or not name.strip():
        raise ValueError(f"liberty must be a path, in quotes, not {name!r:.60}")
    if synth != "area":
        raise ValueError(f'liberty maps each design to cells, and cannot go with synth = "{synth}"')
    if any(memory.clock_mhz != Memory.clock_mhz for memory in memories):
        raise ValueError("with liberty, each design has its own clock: leave out clock_mhz")
    return _path(folder, name)


def _read_library(path: Path) -> bytes:
    with errors_in(path), disk.scratch() as work:
        copy_library(path, work)
        return gzip.compress((work / LIBRARY).read_bytes(), compresslevel=1, mtime=0)


def _keys(table: Table, place: str) -> Table:
    """The table, with each key spelled as it should be."""
    spelled = {}
    for typed, value in table.items():
        homes = [home for home, keys in _KEYS.items() if any(same_name(typed, k) for k in keys)]
        if homes and place not in homes:
            raise ValueError(f"{typed} belongs {homes[0]}, not {place}")
        if (key := choose("key", typed, _KEYS[place])) in spelled:
            raise ValueError(f"{key} is given twice")
        spelled[key] = value
    return spelled


def _combinations(
    top: Table, name: str, defaults: Table, complete: Callable[[Table], Table]
) -> list[Table]:
    """What the grid ``[name]`` holds, or all the grids ``[[name]]``, each combination once."""
    found: dict[tuple[object, ...], Table] = {}
    for table in _values(name, top.get(name, {})):
        if not isinstance(table, dict):
            raise ValueError(f"{name} must be a table: write [{name}], and its fields below that")
        axes = {
            key: dict.fromkeys(_field_value(key, value) for value in _values(key, values))
            for key, values in (defaults | _keys(table, f"under [{name}]")).items()
        }
        if (count := len(found) + prod(map(len, axes.values()))) > MAX_COMBINATIONS:
            raise ValueError(
                f"[{name}] has {count:,} combinations, and the limit is {MAX_COMBINATIONS:,}"
            )
        for values in product(*axes.values()):
            combination = complete(dict(zip(axes, values, strict=True)))
            found[tuple(combination.values())] = combination
    return list(found.values())


def _config(changes: Table) -> Table:
    preset = asdict(PRESETS[changes["preset"]])
    return {field: changes.get(field, value) for field, value in preset.items()}


def _memory(folder: Path, table: Table) -> Memory:
    if (dram := table.get("dram")) is not None and dram not in DEVICES:
        table = table | {"dram": _path(folder, dram)}
    return Memory(**table)


def _memory_fields(folder: Path, table: Table) -> Table:
    return asdict(_memory(folder, table)) | {"dram": table.get("dram")}


def _path(folder: Path, name: str) -> Path:
    return folder / (Path.home() / name[2:] if name.startswith("~/") else name)


def _field_value(key: str, value: object) -> object:
    if key == "preset":
        return _name(key, value, PRESETS)
    if key == "dram":
        if not isinstance(value, str):
            raise ValueError(f"dram must be a name or a path, in quotes, not {value!r:.60}")
        names = (name for name in DEVICES if same_name(name, value))
        return None if same_name(value, "none") else next(names, value)
    if key not in _REALS:
        return read_field(key, value)
    with suppress(ValueError):
        return float(str(value))
    raise ValueError(f"{key} must be {_REALS[key]}, not {value!r}")


def _add_workload(plan: Plan, entry: object, top: Table, folder: Path) -> list[Path]:
    """Returns the files that were read. Paths are relative to ``folder``."""
    table = _keys(entry, "in a workload's table") if isinstance(entry, dict) else {"source": entry}
    name, column = table.get("source"), str(table["column"]) if "column" in table else None
    if not isinstance(name, str) or not name.strip():
        raise ValueError(
            f'a workload is a name in quotes, or {{ source = "NAME" }}, not {entry!r:.60}'
        )
    typed = table.get("op", top.get("op"))
    ops = [] if typed is None else cast(list[Op], _names("op", typed, ALL_OPS))

    path, files = _path(folder, name), []
    if name in _BUILT_IN and path.exists():
        kind = "folder" if path.is_dir() else "file"
        plan.note(f"{name} is the built-in workload: for the {kind}, write ./{name}")
    if name in _BUILT_IN or not is_path(name, folder):
        plan.add_built_in(name, ops)
    elif path.is_dir() or not _is_kernel(path):
        files = plan.index_files(path, skip=is_output) if path.is_dir() else [path]
        for file in files:
            shown = name if file == path else Path(name, file.relative_to(path)).as_posix()
            plan.add_file(file, f"{shown} [{column}]" if column else shown, ops, column)
        return files
    else:
        plan.cases.append(kernel_case(name, read_kernel(path)[0]))
        files.append(path)
    if column is not None:
        raise ValueError(f"column is only for index files, and {name} is not one")
    if "op" in table and not plan.cases[-1].op:
        raise ValueError(f"op is only for indices, and {name} has its own commands")
    return files


def _is_kernel(path: Path) -> bool:
    return path.suffix.lower() in (".py", ".vlk") or (path.is_file() and is_kernel_file(path))


def _distinct(cases: list[Case], folder: Path) -> list[Case]:
    """A file counts once, however its path is spelled. ``./random`` is not ``random``."""
    found = {}
    for case in cases:
        identity = case.name if case.built_in else folder / normpath(case.name)
        found.setdefault((identity, case.op), case)
    return list(found.values())


def _values(key: str, value: object) -> list[Any]:
    if value == []:
        raise ValueError(f"{key} is an empty list")
    return value if isinstance(value, list) else [value]


def _names(key: str, value: object, names: Collection[str]) -> list[str]:
    return [_name(key, each, names) for each in _values(key, value)]


def _name(key: str, value: object, names: Collection[str]) -> str:
    if not isinstance(value, str):
        raise ValueError(f"{key} must be one of {', '.join(names)}, in quotes, not {value!r:.60}")
    return choose(key, value, names)
