"""Expressions and statements as Verilog text."""

from collections.abc import Iterator
from itertools import groupby

from .netlist import Assign, Bits, Body, Constant, Node, Operator, Run, Switch, cut, width_of

_UNARY = {"-": "-{}", "~": "~{}", "b": "|{}", "r|": "|{}", "r&": "&{}", "r^": "^{}"}
_ORDERS = ("<", ">", "<=", ">=")
_OTHERS = {
    **{sign: f"{{}} {sign} {{}}" for sign in ("+", "-", "*", "&", "|", "^", "==", "!=", "<<")},
    **{f"u{sign}": f"{{}} {sign} {{}}" for sign in (*_ORDERS, ">>")},
    **{f"s{sign}": f"$signed({{}}) {sign} $signed({{}})" for sign in _ORDERS},
    # The braces keep an unsigned expression around it from making this one unsigned.
    "s>>": "{{$signed({}) >>> {}}}",
    "m": "{} ? {} : {}",
}


class Syntax:
    """Writes in terms of ``terms``: for each node, its identifier or a bracketed expression."""

    def __init__(self, terms: dict[Node, str]) -> None:
        self._terms = terms

    def value(self, bits: Bits) -> str:
        """Where it stands alone, and needs no brackets."""
        text = self.operand(bits)
        return text[1:-1] if text.startswith("(") else text

    def operand(self, bits: Bits) -> str:
        texts = []
        for part, copies in groupby(reversed(bits)):
            count = len(list(copies))
            texts.append(self._part(part) if count == 1 else f"{{{count}{{{self._part(part)}}}}}")
        return f"{{{', '.join(texts)}}}" if len(texts) > 1 else texts[0] if texts else "1'h0"

    def operation(self, node: Operator) -> str:
        if node.symbol == "r&" and not node.operands[0]:
            return "1'h1"
        if node.symbol == "&" and node.operands[0] == (Constant(1, 1),):
            return self.value(node.operands[1])
        forms = _UNARY if len(node.operands) == 1 else _OTHERS
        if node.symbol not in forms:
            raise NotImplementedError(f"cannot write the operator {node.symbol}")
        return forms[node.symbol].format(*map(self.operand, node.operands))

    def statements(self, body: Body, sign: str) -> Iterator[str]:
        """Indented lines, in which ``sign`` is the assignment's."""
        for statement in body:
            if isinstance(statement, Assign):
                yield f"  {self._part(statement.target)} {sign} {self.value(statement.value)};"
            else:
                yield from (f"  {line}" for line in self._switch(statement, sign))

    def _switch(self, switch: Switch, sign: str) -> Iterator[str]:
        cases = _reachable(switch)
        if not all(_is_condition(patterns) for patterns, _ in cases):
            yield f"casez ({self.value(switch.test)})"
            for patterns, body in cases:
                labels = (f"{len(each)}'b{each.replace('-', '?')}" for each in patterns)
                yield f"  {', '.join(labels) if _tests_bits(patterns) else 'default'}: begin"
                yield from (f"  {line}" for line in self.statements(body, sign))
                yield "  end"
            yield "endcase"
        elif cases:
            for n, (patterns, body) in enumerate(cases):
                condition = ""
                if _tests_bits(patterns):
                    bit = patterns[0][::-1].index("1")
                    condition = f"if ({self.value(cut(switch.test, bit, bit + 1))}) "
                yield f"{'end else ' if n else ''}{condition}begin"
                yield from self.statements(body, sign)
            yield "end"

    def _part(self, part: Run | Constant) -> str:
        if isinstance(part, Constant):
            return f"{part.width}'h{part.value:x}"
        node, start, width = part
        if width == node.width:
            return self._terms[node]
        return f"{self._terms[node]}[{f'{start + width - 1}:' if width > 1 else ''}{start}]"


def can_stand_in(node: Operator) -> bool:
    """Whether its expression is as wide as it is, and so can take the place of its name."""
    return not node.symbol.endswith(">>") or width_of(node.operands[0]) == node.width


def _reachable(switch: Switch) -> list[tuple[tuple[str, ...], Body]]:
    """The cases that can be taken, up to the last that does anything."""
    cases = []
    for patterns, body in zip(switch.patterns, switch.bodies, strict=True):
        if patterns:
            cases.append((patterns, body))
            if not _tests_bits(patterns):
                break
    while cases and not cases[-1][1]:
        cases.pop()
    return cases


def _tests_bits(patterns: tuple[str, ...]) -> bool:
    return all(pattern.strip("-") for pattern in patterns)


def _is_condition(patterns: tuple[str, ...]) -> bool:
    """Whether a case is like those of ``If``, ``Elif`` and ``Else``: on one bit, or on none."""
    return not _tests_bits(patterns) or [each.strip("-") for each in patterns] == ["1"]
