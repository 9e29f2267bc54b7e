"""Writing a file so that it is either complete or untouched."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Yield a scratch file that replaces ``path`` once the block ends without an error.

    A device or a pipe cannot be replaced, and is written directly.
    """
    if Path(path).exists() and not Path(path).is_file():
        with open(path, "wb") as file:
            yield file
        return
    target = Path(path).resolve()
    scratch = target.with_name(f".veclane-{uuid.uuid4().hex}")
    try:
        with scratch.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, scratch)
        scratch.replace(target)
    except OSError as error:
        if error.filename == str(scratch):
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        raise
    finally:
        if scratch.exists():
            scratch.unlink()
