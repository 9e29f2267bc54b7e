"""Compiling a design into the cache, with either simulator."""

import shutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from veclane.toolchain import cache, process, tools
from veclane.toolchain.disk import scratch

from ..design import Design
from ..errors import BuildError

#: The flags of an enclosing make or build, which are no part of the cache's key.
_FOREIGN_FLAGS = ("MFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "OPT")


def compiled(
    tool: tools.Tool,
    design: Design,
    sources: Mapping[str, bytes],
    steps: Sequence[process.Arguments],
    *products: str,
    parts: Callable[[], Iterable[Path]] = tuple,
) -> Path:
    """The first of the ``products``, which the ``steps`` make in a folder with the ``sources``.

    The folder also gets the ``parts``: files that the steps would otherwise make for themselves.
    """

    def compile_into(entry: Path) -> None:
        env = {key: value for key, value in tool.environment().items() if key not in _FOREIGN_FLAGS}
        failure = f"{tool.name.title()} could not compile {design}"
        # In a scratch folder, because make cannot work under a path with a space in it.
        with scratch() as folder:
            env |= {"TMPDIR": str(folder), "LC_ALL": "C", "MAKEFLAGS": f"-j{process.cores()}"}
            for name, text in sources.items():
                (folder / name).write_bytes(text)
            for part in parts():
                shutil.copy(part, folder)
            for step in steps:
                process.call(step, failure=failure, error=BuildError, cwd=folder, env=env)
            for product in products:
                shutil.move(folder / product, entry)

    key = cache.digest(tool, steps, *sources.values())
    try:
        return cache.cached(tool.name, key, compile_into) / products[0]
    except BuildError as error:
        raise BuildError(design.with_own_lines(str(error))) from None
