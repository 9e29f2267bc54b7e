"""``veclane generate``."""

from pathlib import Path
from typing import Annotated

from typer import Option

from .options import ConfigFile, Preset, Settings, make_folder


def generate(
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder to write.")],
    preset: Preset = None,
    config_file: ConfigFile = None,
    settings: Settings = None,
) -> None:
    """Write the Verilog, and its waivers for Verilator's lint."""
    from veclane.hdl.generate import verilog, waivers
    from veclane.inputs.config import read_config
    from veclane.isa.files import atomic_write

    config = read_config(preset, config_file, settings)
    make_folder(output)
    for name, text in {"veclane.v": verilog(config), "veclane.vlt": waivers()}.items():
        with atomic_write(output / name) as file:
            file.write(text.encode())
        print(f"Wrote {output / name}")
