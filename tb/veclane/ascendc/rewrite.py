"""The two parts of Ascend C that a header cannot give, as edits to preprocessed C++.

Neither edit adds or removes a line.
"""

import re
from collections.abc import Iterator

#: Text in which brackets and names mean nothing. A quote inside a number separates its digits.
_NOT_CODE = re.compile(
    r"""^\#.*
    | R"(\w*)\((?s:.*?)\)\1"
    | "(?:[^"\\\n]|\\.)*"
    | '(?:[^'\\\n]|\\[^\n][0-9a-fA-F]*)'
    """,
    re.MULTILINE | re.VERBOSE,
)
_LINE_MARKER = re.compile(r"^#.*", re.MULTILINE)
_LAUNCH = re.compile(r"<<<(?<!operator<<<)([^;]*?)>>>(?=\s*\()")
_NAME_BACKWARDS = re.compile(r"\s*(\w+(?:\s*::\s*\w+)*)")
_COMPARES = re.compile(r"Compare(?:s|Scalar)\s*(?:<[^;()]*>\s*)?\(")
#: Of the arguments of ``Compares``.
_SOURCES = slice(1, 3)
_LONGEST_NAME = 1000

#: Text, and the span that it replaces.
_Edit = tuple[int, int, str]


def rewrite(text: str) -> str:
    code = _NOT_CODE.sub(lambda found: " " * len(found[0]), text)
    parts, done = [], 0
    for start, stop, new in sorted([*_launches(text, code), *_subscripts(text, code)]):
        parts += [text[done:start], new]
        done = stop
    return "".join([*parts, text[done:]])


def _launches(text: str, code: str) -> Iterator[_Edit]:
    """``kernel<<<blocks, ...>>>`` becomes what ``ICPU_RUN_KF`` expands to."""
    for launch in _LAUNCH.finditer(code):
        stop = launch.start()
        while code[stop - 1].isspace():
            stop -= 1
        if code[stop - 1] == ">":
            stop = _opening(code, stop - 1, "<", ">")
        if name := _NAME_BACKWARDS.match(code[max(0, stop - _LONGEST_NAME) : stop][::-1]):
            start, kernel = stop - name.end(), "".join(name[1][::-1].split())
            yield start, start, f'::veclane::launcher("{kernel}", [&](auto... a_) {{ '
            yield launch.start(), launch.start(1), "(a_...); }, "
            yield launch.end(1), launch.end(), ")"


def _subscripts(text: str, code: str) -> Iterator[_Edit]:
    """A source ``t[i]`` of ``Compares`` says whether the compiler knows ``i``, as it must."""
    for call in _COMPARES.finditer(code):
        for end in list(_argument_ends(code, call.end()))[_SOURCES]:
            if code[end - 1] == "]":
                start, stop = _opening(code, end - 1, "[", "]") + 1, end - 1
                if index := " ".join(_LINE_MARKER.sub("", text[start:stop]).split()):
                    yield start, start, f"::veclane::subscript<__builtin_constant_p(({index}))>(("
                    yield stop, stop, "))"


def _argument_ends(code: str, start: int) -> Iterator[int]:
    """One past the last character of each argument that a comma follows."""
    depth, end = 0, start
    for at in range(start, len(code)):
        depth += (code[at] in "([{") - (code[at] in ")]}")
        if depth < 0:
            return
        if code[at] == "," and not depth:
            yield end
        if not code[at].isspace():
            end = at + 1


def _opening(code: str, at: int, opening: str, closing: str) -> int:
    """The bracket that the one at ``at`` closes."""
    depth = 0
    for before in range(at, -1, -1):
        depth += (code[before] == closing) - (code[before] == opening)
        if not depth:
            return before
    return at
