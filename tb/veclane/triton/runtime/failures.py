"""Turning an exception in the user's code into an error that names the line."""

import site
import sysconfig
from traceback import walk_tb
from types import ModuleType

from veclane.isa.program import Origin
from veclane.launch import ProgramError, Unsupported
from veclane.launch.errors import SourceError

from ..language.core import is_ours, tensor

PACKAGE = "veclane.triton"
#: The files that have defined a ``@jit`` function.
KERNEL_FILES: set[str] = set()

_FOLDERS = sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages()
_LIBRARIES = "<frozen", *(f"{folder}/" for folder in _FOLDERS)


def is_reported(error: BaseException) -> bool:
    """Whether the error is one of veclane's, whose message says all there is to say."""
    return type(error).__module__.startswith("veclane.")


def failure(error: Exception, otherwise: Origin) -> SourceError:
    """At the innermost line of a kernel, or else of code that is not an installed library."""
    origin = otherwise
    for frame, line in walk_tb(error.__traceback__):
        file = frame.f_code.co_filename
        if not is_ours(frame) and (file in KERNEL_FILES or not file.startswith(_LIBRARIES)):
            origin = Origin("", file, line)
    if name := _missing_name(error):
        return Unsupported.at(origin, f"{name} is not supported")
    return ProgramError.at(origin, f"{type(error).__name__}: {error}".removesuffix(": "))


def _missing_name(error: Exception) -> str | None:
    """The part of Triton that the program asked for and that is not here."""
    match error:
        case AttributeError(obj=ModuleType(__name__=owner), name=name) if owner.startswith(PACKAGE):
            return f"{owner.removeprefix('veclane.')}.{name}"
        case AttributeError(obj=tensor(), name=name):
            return f"the tensor attribute {name}"
        case ModuleNotFoundError(name=str(name)) if name.startswith(PACKAGE):
            return name.removeprefix("veclane.")
        case ImportError(name=str(owner), msg=message) if owner.startswith(PACKAGE):
            return f"{owner.removeprefix('veclane.')}.{message.split(chr(39))[1]}"
    return None
