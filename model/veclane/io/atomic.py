"""Writing a file so that it is either complete or untouched."""

import errno
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TypeGuard

_DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Yield a scratch file that replaces ``path`` once the block ends without an error.

    A device or a pipe cannot be replaced, and is written directly. An error names ``path``.
    """
    target = Path(path).resolve()
    scratch = target.parent / f".veclane-{uuid.uuid4().hex}"
    try:
        if Path(path).exists() and not Path(path).is_file():
            with open(path, "wb") as file:
                yield file
            return
        with scratch.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, scratch)
        scratch.replace(target)
    except OSError as error:
        # A failed write names no file.
        if error.errno and error.filename in (None, str(scratch)):
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        raise
    finally:
        if os.path.exists(scratch):
            scratch.unlink()


def is_disk_full(error: BaseException) -> TypeGuard[OSError]:
    """A quota or a limit on a file's size counts too."""
    return isinstance(error, OSError) and error.errno in _DISK_FULL


def require_apart(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Refuse to write over an input, by whatever path or link it is reached."""
    existing = [path for path in inputs if path.is_file()]
    for output in outputs:
        if output.is_file() and any(map(output.samefile, existing)):
            raise ValueError(f"{output} is an input, and would be overwritten: choose another name")
