"""The JSON file in which coverage is kept. Bins go by name, so a person can search it."""

import json
import zlib
from base64 import b64decode, b64encode
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from veclane.isa.config import Config

from .code import CodeCounts
from .migrate import MIGRATIONS
from .points import all_bins
from .totals import Totals

_FORMAT = "veclane coverage"
_VERSION = len(MIGRATIONS) + 1
#: The lines and toggles of one design take less than 1 MiB.
_MAX_BYTES = 256 << 20
#: Between the labels of a bin.
_SEPARATOR = " / "
_FOREIGN = "is not a coverage file of veclane"


def encode(totals: Totals) -> bytes:
    points: dict[str, dict[str, int]] = {}
    for (point, labels), number in all_bins().items():
        if totals.sampled[number]:
            points.setdefault(point, {})[_SEPARATOR.join(labels)] = int(totals.hits[number])
    contents = {
        "runs": [{"config": asdict(config), "count": n} for config, n in totals.runs.items()],
        "points": points,
        "designs": [
            {
                "config": asdict(counts.config),
                "names": b64encode(counts.names).decode(),
                "hits": counts.hits.tolist(),
                "toggled": b64encode(zlib.compress(counts.toggled.tobytes())).decode(),
            }
            for counts in totals.designs.values()
        ],
    }
    header = {"format": _FORMAT, "version": _VERSION, "checksum": _checksum(contents)}
    return f"{json.dumps(header | {'contents': contents})}\n".encode()


def read(path: Path) -> Totals:
    """The message of a `ValueError` is the rest of a sentence that starts with the file's name."""
    with path.open("rb") as file:
        # A pipe or a device has no size to look at.
        if path.stat().st_size > _MAX_BYTES or len(data := file.read(_MAX_BYTES + 1)) > _MAX_BYTES:
            raise ValueError(f"{_FOREIGN}: it is larger than {_MAX_BYTES >> 20} MiB")
    if f'"{_FORMAT}"'.encode() not in data:
        raise ValueError(_FOREIGN)
    try:
        document = json.loads(data)
    except (ValueError, RecursionError):
        raise ValueError("is damaged: it is cut short, or not JSON") from None
    if not isinstance(document, dict) or document.get("format") != _FORMAT:
        raise ValueError(_FOREIGN)
    version = document.get("version")
    if isinstance(version, int) and version > _VERSION:
        raise ValueError(
            f"is coverage of version {version}, and this veclane reads version {_VERSION}: upgrade"
        )
    is_known = isinstance(version, int) and version >= 1
    if not is_known or document.get("checksum") != _checksum(document.get("contents")):
        raise ValueError("is damaged: its checksum or its version is wrong")
    try:
        totals, unknown = _totals(document["contents"], document["version"])
    except (AttributeError, LookupError, OverflowError, TypeError, ValueError, zlib.error) as error:
        raise ValueError(f"is damaged: {error!r}") from None
    if unknown:
        raise ValueError(f"is of another test plan, with the bin {unknown[0]}: run it again")
    return totals


def _checksum(contents: object) -> int:
    return zlib.crc32(json.dumps(contents, sort_keys=True).encode())


def _totals(contents: Any, version: int) -> tuple[Totals, list[str]]:
    """Also gives the bins that this release does not have."""
    totals, unknown = Totals(), []
    for run in contents["runs"]:
        totals.runs[Config(**run["config"])] += int(run["count"])
    bins = {
        (point, tuple(labels.split(_SEPARATOR))): hits
        for point, counts in contents["points"].items()
        for labels, hits in counts.items()
    }
    for migrate in MIGRATIONS[version - 1 :]:
        bins = migrate(bins)
    for (point, labels), hits in bins.items():
        if (number := all_bins().get((point, labels))) is None:
            unknown.append(f"{point}: {_SEPARATOR.join(labels)}")
        else:
            totals.hits[number], totals.sampled[number] = hits, True
    for design in contents["designs"]:
        counts = CodeCounts(
            Config(**design["config"]),
            b64decode(design["names"]),
            np.array(design["hits"], np.int64),
            np.frombuffer(zlib.decompress(b64decode(design["toggled"])), np.uint8),
        )
        counts.require_fit()
        totals.add_design(counts)
    return totals, unknown
