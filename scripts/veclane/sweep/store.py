"""The results of finished jobs, in the user's cache: a small JSON file for each job's key."""

import json
from pathlib import Path
from typing import Any

from veclane.io.atomic import atomic_write
from veclane.toolchain import cache

Record = dict[str, Any]
"""A job's figures, or else its ``status`` and ``reason``."""


def load(key: str) -> Record | None:
    """A record that is damaged is as good as none, and its job runs again."""
    try:
        stored = json.loads(_folder().joinpath(f"{key}.json").read_bytes())
        return stored["record"] if stored["checksum"] == checksum(stored["record"]) else None
    except (FileNotFoundError, ValueError, LookupError, TypeError):
        return None


def save(key: str, record: Record) -> None:
    with atomic_write(_folder() / f"{key}.json") as file:
        file.write(json.dumps({"checksum": checksum(record), "record": record}).encode())


def checksum(content: object) -> str:
    return cache.digest(json.dumps(content, sort_keys=True).encode())


def _folder() -> Path:
    return cache.folder("sweeps")
