"""``veclane generate``."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

from typer import Option

from .options import ConfigFile, Preset, Settings, make_folder


def generate(
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder to write.")],
    preset: Preset = None,
    config_file: ConfigFile = None,
    settings: Settings = None,
    prefix: Annotated[
        str,
        Option(
            "--prefix", metavar="NAME", help="Call the modules, files and C names NAME_veclane."
        ),
    ] = "",
) -> None:
    """Write the Verilog, with a bench, a C header and all else that goes with it."""
    from veclane.hdl.generate import verilog
    from veclane.io.atomic import atomic_write
    from veclane.io.options import read_config
    from veclane.package.files import files
    from veclane.package.naming import top_name

    config, name = read_config(preset, config_file, settings), top_name(prefix)
    make_folder(output)
    texts = files(config, verilog(config), name)
    # None replaces an older file until all are written, so that two builds do not mix.
    with ExitStack() as stack:
        for file_name, text in texts.items():
            file = stack.enter_context(atomic_write(output / file_name))
            file.write(text.encode())
            file.flush()
    for file_name in texts:
        print(f"Wrote {output / file_name}")
