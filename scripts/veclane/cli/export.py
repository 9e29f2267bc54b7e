"""``veclane export``."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .options import make_folder


def export(
    file: Annotated[
        Path,
        Argument(metavar="FILE", help="A saved kernel, or a Python file that defines 'kernel'."),
    ],
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder to write.")],
    name: Annotated[
        str | None,
        Option("--name", metavar="NAME", help="Call it NAME_kernel, and not after its file."),
    ] = None,
    force: Annotated[
        bool, Option("--force", help="Replace files even if you have edited them.")
    ] = False,
) -> None:
    """Write a kernel as freestanding C99, whose tensors' addresses are given at run time."""
    from veclane.export.files import files, kernel_name
    from veclane.io.atomic import require_apart
    from veclane.io.outputs import OutputFolder
    from veclane.io.reads import files_read
    from veclane.kernel import read_kernel

    name = kernel_name(file, name)
    with files_read() as data_files:
        kernel, variables = read_kernel(file)
    contents = {each: text.encode() for each, text in files(kernel, name, variables).items()}
    make_folder(output)
    folder = OutputFolder(output, "veclane_export.sha256", remedy="add --force")
    paths = [output / each for each in (*contents, folder.manifest)]
    require_apart(paths, [file, *data_files])
    folder.write(contents, force=force)
    for path in paths:
        print(f"Wrote {path}")
