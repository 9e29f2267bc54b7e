"""``veclane triton``."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from .launches import launch_command

if TYPE_CHECKING:
    from veclane.launch import Device


@launch_command("SCRIPT.py", "A Python script that launches Triton kernels.")
def triton(file: Path, arguments: Sequence[str], device: "Device") -> None:
    """Run a Triton script unchanged, with each launch on the RTL."""
    from veclane.triton.script import run_script

    run_script(file, arguments, device)
