"""A user's own Verilog of the lane, with every file that it depends on.

The files are joined into one text, with each include in its place. So a build is keyed on all
that it is made from, and a worker that shares no files with the user can make it.
"""

import os
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple, Self

from veclane.hdl.symbols import TOP
from veclane.io.command_line import describe
from veclane.io.text import errors_in, read_text
from veclane.isa.config import Config
from veclane.toolchain import cache

from .errors import WrongRelease

#: The name under which a simulator reads the joined text.
FILE_NAME = f"{TOP}.v"

_MOST_BYTES = 1 << 28
_MOST_NESTED_INCLUDES = 64

_COMMENT = r"//[^\n]*|/\*.*?\*/"
_STRING = r'"(?:[^"\\\n]|\\.)*"'
_ESCAPED_NAME = r"\\\S+"
_TOKEN = re.compile(
    rf'{_COMMENT}|{_ESCAPED_NAME}|`include\b(?:\s|{_COMMENT})*(?P<include>"[^"\n]*"|\S*)'
    rf"|\$(?:fopen|writemem[hb]|dumpfile)\s*\(\s*{_STRING}|(?P<string>{_STRING})",
    re.DOTALL,
)


class _Excerpt(NamedTuple):
    path: Path
    line: int
    text: str


@dataclass(frozen=True)
class UserVerilog:
    paths: tuple[Path, ...]
    """The files that the user named."""
    files: tuple[Path, ...]
    """Those, their includes and their data files."""
    text: str = field(repr=False)
    """All the Verilog, without any prefix on the lane's modules."""
    data: Mapping[str, bytes] = field(repr=False)
    """The files for ``$readmemh`` and ``$readmemb``, by the names that `text` gives them."""
    line_map: tuple[tuple[int, Path, int], ...] = field(repr=False)
    """Lines of `text`, each with the file and the line that it starts to follow."""

    @classmethod
    def read(cls, paths: Iterable[str | os.PathLike[str]]) -> Self:
        """Raises `ValueError` unless the files hold one lane, which no other release made."""
        given = tuple(dict.fromkeys(Path(path).absolute() for path in paths))
        reader = _Reader(given)
        excerpts = [excerpt for path in given for excerpt in reader.excerpts(path)]
        line_map, line = [], 1
        for excerpt in excerpts:
            line_map.append((line, excerpt.path, excerpt.line))
            line += excerpt.text.count("\n")
        text, data = reader.with_data_files(excerpts)
        with errors_in(_names(given)):
            text = renamed(text, _top_module(text), TOP)
            _require_this_release(text)
        return cls(given, tuple(dict.fromkeys(reader.files)), text, data, tuple(line_map))

    def __str__(self) -> str:
        return _names(self.paths)

    def config(self, chosen: Config | None = None) -> Config:
        """The configuration in the header, or else the ``chosen`` one. The two must agree."""
        values = dict(reversed(re.findall(r"^//\s+(\w+) = (\d+)\s*$", self.text, re.MULTILINE)))
        names = [each.name for each in fields(Config)]
        if not set(names) <= set(values):
            if chosen:
                return chosen
            raise ValueError(
                f"{self} does not say what it was generated for: add --preset or --set"
            )
        with errors_in(self):
            stated = Config.stored({name: int(values[name]) for name in names})
        if chosen not in (None, stated):
            raise ValueError(
                f"{self} was generated for {describe(stated)}, not for {describe(chosen)}"
            )
        return stated

    def joined_file(self) -> Path:
        """A file in the cache that holds `text`."""
        text = self.text.encode()
        entry = cache.cached(
            "given", cache.digest(text), lambda to: (to / FILE_NAME).write_bytes(text)
        )
        return entry / FILE_NAME

    def place_of(self, line: int) -> tuple[Path, int]:
        """The user's file and line for a line of `text`."""
        at = bisect_right(self.line_map, line, key=lambda entry: entry[0]) - 1
        start, path, first = self.line_map[at]
        return path, first + line - start

    def with_own_lines(self, message: str) -> str:
        """A simulator's message, with the user's files and lines for those of the joined text."""

        def place(found: re.Match[str]) -> str:
            return "{}:{}".format(*self.place_of(max(int(found[1]), 1)))

        return re.sub(rf"(?<![\w/.])(?:\./)?{re.escape(FILE_NAME)}:(\d+)", place, message)


class _Reader:
    """A name is looked for beside the file that has it, beside the given files, and then here."""

    def __init__(self, given: tuple[Path, ...]) -> None:
        self.files: list[Path] = []
        self._folders = [*(path.parent for path in given), Path.cwd()]
        self._room = _MOST_BYTES

    def excerpts(self, path: Path, within: tuple[Path, ...] = ()) -> Iterator[_Excerpt]:
        """The whole lines between a file's includes, and between them those of the includes."""
        if len(within) > _MOST_NESTED_INCLUDES:
            raise ValueError(f"{path}: includes are nested more than {len(within) - 1} deep")
        with errors_in(path):
            text = read_text(path, _MOST_BYTES)
        self._note(path, len(text))
        start, line, within = 0, 1, (*within, path.resolve())
        for token in _TOKEN.finditer(text):
            if (name := token["include"]) is None:
                continue
            if not name.startswith('"'):
                where = f"{path}:{line + text.count(chr(10), start, token.start())}"
                raise ValueError(
                    f"{where}: an `include must name its file in quotes, not as {name}"
                )
            # One that is missing may be under an `ifdef. If not, the simulator says so.
            if included := self._find(name[1:-1], path):
                yield _Excerpt(path, line, text[start : token.start()] + "\n")
                if included.resolve() not in within:
                    yield from self.excerpts(included, within)
                start, line = token.end(), line + text.count("\n", start, token.end())
        yield _Excerpt(path, line, text[start:].removesuffix("\n") + "\n")

    def with_data_files(self, excerpts: list[_Excerpt]) -> tuple[str, dict[str, bytes]]:
        """A file's name may reach ``$readmemh`` as a parameter, so any string may be one."""
        names: dict[Path, str] = {}

        def carried(source: Path, token: re.Match[str]) -> str:
            if not (token["string"] and (path := self._find(token["string"][1:-1], source))):
                return token[0]
            if path not in names:
                self._note(path, path.stat().st_size)
                names[path] = f"data{len(names)}.mem"
            return f'"{names[path]}"'

        if not any("$readmem" in excerpt.text for excerpt in excerpts):
            return "".join(excerpt.text for excerpt in excerpts), {}
        texts = [_TOKEN.sub(partial(carried, each.path), each.text) for each in excerpts]
        return "".join(texts), {name: path.read_bytes() for path, name in names.items()}

    def _find(self, name: str, source: Path) -> Path | None:
        places = (folder / name for folder in (source.parent, *self._folders))
        return next(filter(os.path.isfile, places), None)

    def _note(self, path: Path, size: int) -> None:
        self.files.append(path)
        self._room -= size
        if self._room < 0:
            raise ValueError(
                f"with {path}, the sources are over the limit of {_MOST_BYTES:,} bytes"
            )


def renamed(text: str, old: str, new: str) -> str:
    """With ``new`` in each name that starts with ``old``, and likewise for macros, in capitals."""
    if old == new:
        return text
    names = {old: new, old.upper(): new.upper()}
    return re.sub(rf"\b({'|'.join(names)})(?=_|\b)", lambda found: names[found[1]], text)


def _names(paths: Iterable[Path]) -> str:
    return ", ".join(map(str, paths))


def _top_module(text: str) -> str:
    code = re.sub(f"({_ESCAPED_NAME})|{_COMMENT}|{_STRING}", r"\1 ", text, flags=re.DOTALL)
    tops = re.findall(rf"\bmodule\s+\\?((?:\w+_)?{TOP})(?![\w.$])", code)
    if TOP in tops:
        return TOP
    if not tops:
        raise ValueError(f"there is no module {TOP}, which must be the top one")
    if len(set(tops)) > 1:
        raise ValueError(f"there are several lanes, {' and '.join(tops)}: give only one")
    return tops[0]


def _require_this_release(text: str) -> None:
    """Without a header, the bench can still tell from the FEATURES register."""
    header = re.search(r"^// The \w+ vector lane, (?:release ([\w.+]+),|generated) for", text, re.M)
    if header and (release := header[1] or "0.1.0") != version("veclane"):
        raise WrongRelease.of(release)
