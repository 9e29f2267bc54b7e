"""The JSON part of a kernel file: all but the commands and the contents of memory.

``strict``, ``dialect``, ``ub_bytes``
    The arguments of `Kernel`.
``ub_end``, ``gm_end``
    One past the last byte allocated in each memory.
``mask``
    The mask register after the last command, as one 128-bit integer.
``scratch``
    The start and the end of the whole-array ops' scratch area, or null.
``tensors``
    For each: ``memory`` ("gm" or "ub"), ``address``, ``shape`` and ``dtype`` (NumPy's name).
``origins``
    For each call, numbered from 0: ``op``, ``file``, ``line`` and, optionally, the ``indices``
    that it checks, as their ``address``, ``shape``, ``strides`` in bytes and ``name``.
``commands``, ``ub_pages``, ``gm_pages``
    How many of each follow.
"""

import json
from dataclasses import asdict, dataclass
from math import prod
from typing import Any

import numpy as np

from veclane.isa.program import IndexView, Origin, TensorInfo
from veclane.isa.sparse import PAGE_BYTES
from veclane.isa.types import BLOCK_BYTES, DType

from .integers import integer, integers, round_up
from .recording import (
    DIALECTS,
    FULL_MASK,
    MAX_UB_BYTES,
    MIN_SCRATCH_BYTES,
    Progress,
    Recording,
    Rules,
)
from .tensor import GmTensor, Owner, UbTensor

#: NumPy's own limit.
_MAX_AXES = 64
_DTYPES = {dtype.name.lower(): dtype for dtype in DType}


@dataclass(frozen=True)
class Manifest:
    """A recording that still lacks its commands and pages, and how many of those follow."""

    recording: Recording
    origins: list[Origin]
    commands: int
    ub_pages: int
    gm_pages: int


def encode(recording: Recording, origins: list[Origin]) -> bytes:
    progress = recording.progress
    scratch = progress.scratch
    document = {
        "strict": recording.rules.strict,
        "dialect": recording.rules.dialect.name.lower(),
        "ub_bytes": recording.ub_bytes,
        "ub_end": progress.ub_end,
        "gm_end": progress.gm_end,
        "mask": progress.mask,
        "scratch": None if scratch is None else [scratch.start, scratch.stop],
        "tensors": [
            {
                "memory": "gm" if isinstance(tensor, GmTensor) else "ub",
                "address": tensor.address,
                "shape": tensor.shape,
                "dtype": tensor.dtype.name,
            }
            for tensor in recording.tensors
        ],
        "origins": [asdict(origin) for origin in origins],
        "commands": len(recording.commands),
        "ub_pages": len(recording.ub.pages),
        "gm_pages": len(recording.gm.pages),
    }
    return json.dumps(document, separators=(",", ":")).encode()


def decode(owner: Owner, text: bytes) -> Manifest:
    """Raises `ValueError` or `TypeError` for anything that `encode` could not have written."""
    try:
        document = json.loads(text)
    except RecursionError:
        raise ValueError("its manifest is nested too deeply") from None
    rules = Rules(_field(document, "strict", bool), _choice(document, "dialect", DIALECTS))
    recording = Recording(owner, rules, _number(document, "ub_bytes", 1, MAX_UB_BYTES))
    recording.progress = _progress(document, recording.ub_bytes)
    recording.tensors = [_tensor(recording, entry) for entry in _field(document, "tensors", list)]
    origins = [_origin(entry) for entry in _field(document, "origins", list)]
    counts = (_number(document, name) for name in ("commands", "ub_pages", "gm_pages"))
    return Manifest(recording, origins, *counts)


def _origin(entry: Any) -> Origin:
    call = _field(entry, "op", str), _field(entry, "file", str), _number(entry, "line")
    if (view := entry.get("indices")) is None:
        return Origin(*call)
    shape, strides = (integers(name, _field(view, name, list)) for name in ("shape", "strides"))
    if len(shape) != len(strides):
        raise ValueError(f"indices of shape {shape} cannot have the strides {strides}")
    address, name = _number(view, "address"), _field(view, "name", str)
    return Origin(*call, IndexView(address, shape, strides, name))


def _progress(document: object, ub_bytes: int) -> Progress:
    progress = Progress(
        ub_end=_number(document, "ub_end", 0, round_up(ub_bytes, BLOCK_BYTES)),
        gm_end=_number(document, "gm_end"),
        mask=_number(document, "mask", 0, FULL_MASK),
    )
    if (scratch := _field(document, "scratch", list | None)) is not None:
        ends = integers("scratch", scratch, 0, progress.ub_end)
        if len(ends) != 2 or ends[0] % BLOCK_BYTES or ends[1] - ends[0] < MIN_SCRATCH_BYTES:
            raise ValueError(f"scratch={list(ends)} is misaligned or too small")
        progress.scratch = range(*ends)
    return progress


def _tensor(recording: Recording, entry: object) -> GmTensor | UbTensor:
    in_gm = _choice(entry, "memory", {"gm": True, "ub": False})
    address, dtype = _number(entry, "address"), _choice(entry, "dtype", _DTYPES).numpy
    shape = integers("shape", _field(entry, "shape", list), least=0)
    if len(shape) > _MAX_AXES:
        raise ValueError(f"a tensor has {len(shape)} axes, and the limit is {_MAX_AXES}")
    np.broadcast_to(np.zeros((), dtype), shape)  # Refuses a shape that no array can have.
    end = address + prod(shape) * dtype.itemsize
    progress = recording.progress
    alignment, limit = (PAGE_BYTES, progress.gm_end) if in_gm else (BLOCK_BYTES, progress.ub_end)
    if address % alignment or end > limit:
        raise ValueError(f"the tensor at bytes {address} to {end} is misaligned or out of range")
    return recording.place(TensorInfo("gm" if in_gm else "ub", address, shape, dtype))


def _field(entry: object, name: str, kind: Any) -> Any:
    if not isinstance(entry, dict) or name not in entry:
        raise ValueError(f"its manifest lacks {name!r}")
    if not isinstance(entry[name], kind):
        raise TypeError(f"{name!r} in its manifest has the wrong type")
    return entry[name]


def _number(entry: object, name: str, least: int = 0, *most: int) -> int:
    return integer(name, _field(entry, name, int), least, *most)


def _choice(entry: object, name: str, choices: dict[str, Any]) -> Any:
    if (key := _field(entry, name, str)) not in choices:
        raise ValueError(f"{name}={key[:40]!r} is not one of {', '.join(choices)}")
    return choices[key]
