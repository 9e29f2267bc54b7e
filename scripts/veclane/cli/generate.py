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
    prefix: Annotated[
        str,
        Option(
            "--prefix", metavar="NAME", help="Call the modules, files and C names NAME_veclane."
        ),
    ] = "",
    force: Annotated[
        bool, Option("--force", help="Replace files even if you have edited them.")
    ] = False,
) -> None:
    """Write the Verilog, with a bench, a C header and all else that goes with it."""
    from veclane.hdl.generate import verilog
    from veclane.io.atomic import require_apart
    from veclane.io.options import read_config
    from veclane.package.files import files, output_folder, top_name

    config, name = read_config(preset, config_file, settings), top_name(prefix)
    make_folder(output)
    contents = {each: text.encode() for each, text in files(config, verilog(config), name).items()}
    folder = output_folder(output, name)
    paths = [output / each for each in (*contents, folder.manifest)]
    require_apart(paths, [config_file] if config_file else [])
    folder.write(contents, force=force)
    for path in paths:
        print(f"Wrote {path}")
