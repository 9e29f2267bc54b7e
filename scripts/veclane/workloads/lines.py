"""Text that is read a piece at a time, so that a long file needs little memory."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from typing import TextIO

from veclane.io.text import tidy

PIECE = 1 << 18
#: The lines, not counting comments, from which a file's layout is told.
HEAD_LINES = 200
LONGEST_LINE = 1 << 26
#: A spreadsheet's #N/A and #DIV/0! are no comments.
COMMENT = re.compile(r"(?:^|(?<=\s))(?:#(?![A-Z/]+[!?0A])|%|//).*")
_LAST_ITEM = re.compile(r"[^\s,;]{0,99}\Z")


class Text:
    """A file whose start can be looked at before it is read, once, in pieces or in lines."""

    def __init__(self, file: TextIO) -> None:
        self._rest = _pieces(file)
        self.start = next(self._rest, "")

    @cached_property
    def head(self) -> list[str]:
        """The first lines, of which the last may be cut short."""
        lines, count = [], 0
        for line in self.start.split("\n"):
            lines.append(line)
            if (count := count + bool(COMMENT.sub("", line).strip())) == HEAD_LINES:
                break
        return lines

    def pieces(self) -> Iterator[str]:
        """Each ends with a line, or inside a very long line between two items."""
        return chain([self.start], self._rest)

    def blocks(self) -> Iterator[list[str]]:
        """Whole lines, without their endings, a piece at a time."""
        unfinished = ""
        for piece in self.pieces():
            if len(unfinished) > LONGEST_LINE:
                raise ValueError(f"a line has more than {LONGEST_LINE:,} characters")
            *lines, unfinished = (unfinished + piece).split("\n")
            yield lines
        yield [unfinished] * bool(unfinished)

    def lines(self) -> Iterator[str]:
        return chain.from_iterable(self.blocks())


def _pieces(file: TextIO) -> Iterator[str]:
    item = ""
    while piece := item + file.read(PIECE):
        rest, item = file.readline(PIECE), ""
        if len(rest) == PIECE and (last := _LAST_ITEM.search(rest, PIECE - 99)):
            rest, item = rest[: last.start()], last[0]
        yield tidy(piece + rest)
