"""``veclane ascendc``."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from .launches import launch_command

if TYPE_CHECKING:
    from veclane.launch import Device


@launch_command("FILE.cpp", "Ascend C source, with a main that launches its kernels.")
def ascendc(
    file: Path,
    arguments: Sequence[str],
    device: "Device",
    *,
    sources: Annotated[
        list[Path] | None,
        Option("--source", metavar="FILE", help="Also compile this file. May be repeated."),
    ] = None,
    includes: Annotated[
        list[Path] | None,
        Option("-I", metavar="DIR", help="Look for headers here. May be repeated."),
    ] = None,
    macros: Annotated[
        list[str] | None,
        Option("-D", metavar="NAME=VALUE", help="Define a macro. May be repeated."),
    ] = None,
) -> None:
    """Compile an Ascend C program, and run it with each launch on the RTL.

    The exit status is 1 if the program fails, and 2 if it does not compile, breaks one of the
    vendor's restrictions or uses something that the lane cannot do.
    """
    from veclane.ascendc import compile_program, run_program

    files = [file, *(sources or ())]
    executable = compile_program(files, includes=includes or (), macros=macros or ())
    run_program(executable, arguments, device)
