"""The results as JUnit XML, which CI servers read."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

from veclane.io.atomic import atomic_write

_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


@dataclass(frozen=True)
class Case:
    group: str
    name: str
    seconds: float = 0.0
    status: Literal["passed", "failure", "error", "skipped"] = "passed"
    text: str = ""


def write_junit(path: Path, suite_name: str, cases: Sequence[Case]) -> None:
    root = Element("testsuites")
    statuses = [case.status for case in cases]
    suite = SubElement(
        root,
        "testsuite",
        name=suite_name,
        tests=str(len(cases)),
        failures=str(statuses.count("failure")),
        errors=str(statuses.count("error")),
        skipped=str(statuses.count("skipped")),
        time=f"{sum(case.seconds for case in cases):.3f}",
    )
    for case in cases:
        element = SubElement(
            suite, "testcase", classname=case.group, name=case.name, time=f"{case.seconds:.3f}"
        )
        if case.status != "passed":
            text = _NOT_XML.sub("\ufffd", case.text)
            SubElement(element, case.status, message=text.partition("\n")[0]).text = text
    indent(root)
    with atomic_write(path) as file:
        ElementTree(root).write(file, encoding="utf-8", xml_declaration=True)
