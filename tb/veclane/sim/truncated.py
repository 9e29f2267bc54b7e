"""Finding out why a simulator's file is incomplete. Simulators ignore a write that fails."""

import errno
import os
from pathlib import Path

#: More than is left free in a file's last block.
_TRIAL_BYTES = 1 << 16


def require_room(path: Path) -> None:
    """Raise the error that a further write to the file meets, such as a full disk."""
    try:
        with path.open("ab") as file:
            size = file.tell()
            file.write(bytes(_TRIAL_BYTES))
        os.truncate(path, size)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None


def truncation_error(path: Path) -> OSError:
    """The error for a file that is known to be incomplete."""
    try:
        require_room(path)
    except OSError as error:
        return error
    cause = "the simulator wrote only a part of it: the disk was full, or the simulator was killed"
    return OSError(errno.EIO, cause, str(path))
