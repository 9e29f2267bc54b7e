"""Text that is read a piece at a time, so that a long file needs little memory."""

import re
from collections.abc import Iterator
from itertools import chain, groupby
from operator import itemgetter
from typing import TextIO

from veclane.io.text import tidy

PIECE = 1 << 18
#: A file's format is told from this many lines, not counting comments.
HEAD_LINES = 200
#: A spreadsheet's #N/A and #DIV/0! are no comments.
COMMENT = re.compile(r"(?:^|(?<=\s))(?:#(?![A-Z/]+[!?0A])|%|//).*")
_LAST_ITEM = re.compile(r"[^\s,;]{0,99}\Z")


class Text:
    """A file whose start can be looked at before it is read, once."""

    def __init__(self, file: TextIO) -> None:
        pieces = _pieces(file)
        first = next(pieces, (1, ""))
        #: Each with the number of its first line. A very long line is cut between two items.
        self.pieces = chain([first], pieces)
        self.start = first[1]
        #: The first lines that are neither blank nor comments, by their numbers.
        self.head: dict[int, str] = {}
        for number, line in enumerate(self.start.split("\n"), 1):
            if len(self.head) < HEAD_LINES and (line := COMMENT.sub("", line).strip()):
                self.head[number] = line

    def lines(self) -> Iterator[str]:
        """Whole lines, with their endings."""
        parts = (enumerate(piece.split("\n"), first) for first, piece in self.pieces)
        for _, line in groupby(chain.from_iterable(parts), itemgetter(0)):
            yield "".join(map(itemgetter(1), line)) + "\n"


def _pieces(file: TextIO) -> Iterator[tuple[int, str]]:
    number, item = 1, ""
    while piece := item + file.read(PIECE):
        rest, item = file.readline(PIECE), ""
        if len(rest) == PIECE and (last := _LAST_ITEM.search(rest, PIECE - 99)):
            rest, item = rest[: last.start()], last[0]
        yield number, tidy(piece + rest)
        number += (piece + rest).count("\n")
