"""``veclane ascendc``, and what the compiler makes of a user's files."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from veclane.ascendc import compile_program
from veclane.ascendc.rewrite import rewrite
from veclane.launch import Unsupported
from veclane.toolchain.errors import ToolError

EXAMPLE = Path(__file__).parents[2] / "examples" / "masked_scores.cpp"

KERNEL = """#include "kernel_operator.h"
#include "size.h"
extern "C" __global__ __aicore__ void twice(GM_ADDR x) {
    AscendC::GlobalTensor<TYPE> gm;
    gm.SetGlobalBuffer((__gm__ TYPE*)x);
    AscendC::LocalTensor<TYPE> tile(AscendC::TPosition::VECIN, 0, SIZE);
    AscendC::DataCopy(tile, gm, SIZE);
    AscendC::DataCopy(gm[SIZE], tile, SIZE);
}
"""
MAIN = """#include "tikicpulib.h"
extern "C" void twice(GM_ADDR x);
int main(int, char** argv) {
    auto* x = (int*)AscendC::GmAlloc(atoi(argv[1]));
    x[1] = 42;
    ICPU_RUN_KF(twice, 1, (GM_ADDR)x);
    printf("got %d\\n", x[9]);
}
"""
GM_OPERAND = """#include "kernel_operator.h"
using namespace AscendC;
void f(LocalTensor<uint8_t> bits, GlobalTensor<float> x) {
    Compares(bits, x, 0.0f, CMPMODE::LT, 64);
}
"""


def veclane(*arguments, cwd=None):
    command = [sys.executable, "-m", "veclane.cli", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, cwd=cwd)


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["icarus", "verilator"])
def test_the_example(backend):
    done = veclane("ascendc", EXAMPLE, "--backend", backend)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.startswith("0 of 4096 scores are wrong")
    assert "masked_scores.cpp:57" in done.stdout


@pytest.mark.slow
def test_a_program_in_several_files(tmp_path):
    folder = tmp_path / 'my "sources" é'
    (folder / "include").mkdir(parents=True)
    (folder / "include/size.h").write_text("#define SIZE 8\n")
    (folder / "kernel.cpp").write_text(KERNEL, encoding="utf-8-sig", newline="\r\n")
    (folder / "main.cpp").write_text(MAIN, encoding="utf-16")
    options = [
        "main.cpp",
        "--source=kernel.cpp",
        "-Iinclude",
        "-DTYPE=int",
        "--preset=tiny",
        "--json",
    ]

    done = veclane(
        "ascendc", *options, "--trace=trace.json", "--waves=run.fst", "--", 64, cwd=folder
    )
    assert (done.returncode, done.stderr) == (0, "got 42\n")
    [launch] = json.loads(done.stdout)["launches"]
    assert (launch["kernel"], launch["commands"], launch["scalar_loads"]) == ("twice", 2, 0)
    places = [(each["file"], each["line"]) for each in launch["profile"]]
    assert places == [(str(folder / "kernel.cpp"), line) for line in (7, 8)]
    assert "DataCopy(gm[SIZE], tile, SIZE);" in (folder / "trace.json").read_text()
    assert "kernel.cpp:8" in veclane("waves", "run.fst", cwd=folder).stdout

    done = veclane("ascendc", *options, "--", 60, cwd=folder)
    error = json.loads(done.stdout)["error"]
    assert (done.returncode, error["type"], error["line"]) == (1, "OutOfBounds", 8)


def test_a_missing_name_is_refused_with_status_2(tmp_path):
    (tmp_path / "a.cpp").write_text('#include "kernel_operator.h"\nint x = AscendC::Mmad(1);\n')
    done = veclane("ascendc", "a.cpp", cwd=tmp_path)
    assert done.returncode == 2
    assert done.stderr == (
        f"error: {tmp_path}/a.cpp:2: veclane does not support AscendC::Mmad\n"
        "    int x = AscendC::Mmad(1);\n"
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('\n#include "lib/matmul_intf.h"', r"a\.cpp:2: .* lib/matmul_intf\.h: No such file"),
        ("int main() {\n  return 1 +;\n}", r"a\.cpp:2: the program does not compile: expected"),
        (GM_OPERAND, r"a\.cpp:4: .* must be a LocalTensor"),
        ("void kernel() {}", "does not define main: name the file that defines it with --source"),
    ],
)
def test_a_file_that_does_not_compile(tmp_path, text, message):
    (tmp_path / "a.cpp").write_text(text)
    with pytest.raises(Unsupported, match=message):
        compile_program([tmp_path / "a.cpp"])


def test_a_missing_compiler_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("VECLANE_CACHE", str(tmp_path))
    monkeypatch.setenv("VECLANE_NO_INSTALL", "1")
    with pytest.raises(ToolError, match=r"g\+\+ is not on PATH\. Put g\+\+ 9\.1 or later on PATH"):
        compile_program([EXAMPLE])


@pytest.mark.parametrize(
    "text",
    [
        'puts("k<<<1>>>(x) Compares(a, b, c[i], d)");',
        "friend S& operator<<<T>(S&, V<V<V<T>>>(x));",
        "void Compares(int dst, int a[], int b[], int mode);",
    ],
)
def test_other_code_is_not_rewritten(text):
    assert rewrite(text) == text
