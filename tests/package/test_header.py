"""The C header against `veclane.isa`, and the driver that is built on it."""

import random
import re
import runpy
from dataclasses import asdict
from pathlib import Path

import pytest

from veclane.isa import command as isa
from veclane.isa.command import Axis, Command, Head, MemoryBody, VectorBody
from veclane.isa.faults import Fault
from veclane.isa.ops import Opcode, Unit
from veclane.isa.registers import IDENTITY, REGISTERS, Control, Features, Status
from veclane.isa.types import MAX_RANK, DType

EXAMPLE = Path(__file__).parents[2] / "examples/driver/run.py"
WARNINGS = ("-Wall", "-Wextra", "-pedantic", "-Wconversion", "-Wshadow", "-Werror")
LANGUAGES = {"cc": ("-std=c99", "-O2"), "c++": ("-std=c++11", "-x", "c++")}
CODES = {
    Opcode: "OPCODE",
    DType: "DTYPE",
    isa.Source: "SOURCE",
    isa.CmpMode: "CMP_MODE",
    isa.Form: "FORM",
    isa.Dialect: "DIALECT",
    isa.Operation: "OPERATION",
    isa.Reduce: "REDUCE",
    Fault: "FAULT",
    Status: "STATUS",
    Control: "CONTROL",
    Features: "FEATURES",
}
PROGRAM = """
#include <stdio.h>
#include <string.h>
#include "veclane.h"
#include "npu_veclane.h"
#include "veclane.h"

static struct veclane_command c;

static void show(void *file, uint32_t offset, uint32_t value)
{
    fprintf((FILE *)file, "%lu=%lu ", (unsigned long)offset, (unsigned long)value);
}

static void push(void)
{
    printf("%lu\\n", (unsigned long)veclane_push(&c, show, stdout));
    memset(&c, 0, sizeof c);
}

int main(void)
{
    push();
    BODY
    return 0;
}
"""


@pytest.fixture
def execute(folder, run, compilers):
    def execute(statements, language="cc"):
        (folder / "main.c").write_text(PROGRAM.replace("BODY", "\n".join(statements)))
        run(compilers[language], *LANGUAGES[language], *WARNINGS, "main.c", "-o", "main")
        return run("./main").splitlines()[1:]

    return execute


def drawn(record, rng, **given):
    """Each field is at one of its limits, or anywhere between them."""
    values = {}
    for name, place in record.layout().items():
        least = -(1 << place.width - 1) if place.signed else 0
        choices = [least, least + place.ones, least + rng.getrandbits(place.width)]
        values[name] = rng.choice(list(place.enum or choices))
    return record(**values | given)


def assignments(command):
    body = "vector" if isinstance(command.body, VectorBody) else "memory"
    axes = {f"axes[{n}]": axis for n, axis in enumerate(command.axes)}
    for member, record in {"head": command.head, body: command.body, **axes}.items():
        for name, place in record.layout().items():
            value = getattr(record, name)
            if place.enum:
                yield f"c.{member}.{name} = VECLANE_{CODES[place.enum]}_{value.name};"
            else:
                yield f"c.{member}.{name} = {f'{value + 1}LL - 1' if value < 0 else hex(value)};"


def pushes(command):
    packet = command.encode()
    words = [int.from_bytes(packet[at : at + 4], "little") for at in range(0, len(packet), 4)]
    registers = ["COMMAND_DATA"] * (len(words) - 1) + ["COMMAND_LAST"]
    writes = (f"{REGISTERS[r].offset}={word} " for r, word in zip(registers, words, strict=True))
    return f"{''.join(writes)}{len(words)}"


@pytest.mark.parametrize("language", LANGUAGES)
def test_each_opcode_is_encoded_as_python_does(execute, language):
    rng, commands = random.Random(0), []
    for opcode in Opcode:
        for rank in range(1, MAX_RANK + 1):
            body, rank = (VectorBody, 0) if opcode.unit is Unit.VECTOR else (MemoryBody, rank)
            axes = tuple(drawn(Axis, rng) for _ in range(rank))
            head = drawn(Head, rng, opcode=opcode, rank=rank)
            commands.append(Command(head, drawn(body, rng), axes))
    statements = [line for command in commands for line in (*assignments(command), "push();")]
    assert execute(statements, language) == [pushes(command) for command in commands]


def test_a_value_that_does_not_fit_pushes_nothing(execute):
    vector = "c.head.opcode = VECLANE_OPCODE_SELECT;"
    mistakes = [
        "c.head.rank = 6;",
        "c.head.rank = 0xffffffff;",
        "c.head.dim = 8;",
        "c.head.dtype = (enum veclane_dtype)16;",
        "c.memory.boundary = 1ULL << 33;",
        f"{vector} c.vector.block_stride = 65536;",
    ]
    assert execute(f"{mistake} push();" for mistake in mistakes) == ["0"] * len(mistakes)


def test_the_constants_of_two_builds_stand_side_by_side(execute, builds):
    expected = {}
    for name, config in builds.items():
        values = {"ID": IDENTITY, "FEATURES": 0b1111_01111 | config.arithmetic << 4}
        values |= {f"CONFIG_{field.upper()}": value for field, value in asdict(config).items()}
        values |= {f"REG_{title}": register.offset for title, register in REGISTERS.items()}
        values |= {f"{title}_{code.name}": code for enum, title in CODES.items() for code in enum}
        expected |= {f"{name.upper()}_{key}": int(value) for key, value in values.items()}
    printed = execute(f'printf("%lu\\n", (unsigned long){name});' for name in expected)
    assert dict(zip(expected, map(int, printed), strict=True)) == expected


def test_a_driver_for_release_0_1_0_sees_the_same_names_and_pushes_the_same_words(execute, folder):
    old = Path(__file__).with_name("release-0.1.0").joinpath("veclane.h").read_text()
    names = re.findall(r"^(?:#define|   ) (VECLANE_\w+) ", old, re.MULTILINE)
    assert len(names) > 100
    statements = [f'printf("{name} %lu\\n", (unsigned long){name});' for name in names]
    for member in re.findall(r"^    (?:enum \w+|u?int\d+_t) (\w+);", old, re.MULTILINE):
        assert f" {member};" in (folder / "veclane.h").read_text()
    head = "0x21, 2, 6, 0, 1, 0, 0, 1, 0, 1, 64, 96, 0, 7"
    statements += [
        '#pragma GCC diagnostic ignored "-Wmissing-field-initializers"',
        f"c = (struct veclane_command){{{{{head}}}, {{0}}, {{8, 4, 99, 5}}, {{{{3, 1, 0, 3}}}}}};",
        "push();",
    ]
    now = execute(statements)
    (folder / "veclane.h").write_text(old)
    assert now == execute(statements) and now[-1].endswith(" 24")


@pytest.fixture
def example(compilers, monkeypatch):
    monkeypatch.setenv("CC", compilers["cc"])
    return runpy.run_path(str(EXAMPLE))


@pytest.mark.slow
def test_the_example_driver_gathers_on_the_rtl(example, capsys):
    example["main"]()
    assert re.search(r"200 elements in \d+ cycles; equal to NumPy", capsys.readouterr().out)
