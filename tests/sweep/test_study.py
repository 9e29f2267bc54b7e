"""Reading a sweep's file. Nothing here runs a job."""

import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest

from veclane.isa.fit import require_fit
from veclane.kernel import Kernel, lower, read_kernel
from veclane.sim import Config, Memory
from veclane.sweep.study import read_study
from veclane.sweep.work import kernel_case

ROOT = Path(__file__).parents[2]
RANDOM = 'workloads = "random"\n'


def read(text, encoding="utf-8", name="sweep.toml"):
    Path(name).write_text(text, encoding)
    return read_study(Path(name))


def test_a_grid_has_every_combination_even_those_that_cannot_be_built():
    study = read(
        f"{RANDOM}[config]\nlanes = [3, 4]\ncache_lines = [0, 128]\n[memory]\nstall = [0, 0.5]"
    )
    assert study.combinations == [
        asdict(Config()) | {"lanes": lanes, "cache_lines": lines}
        for lanes in (3, 4)
        for lines in (0, 128)
    ]
    assert study.memories == [Memory(), Memory(stall=0.5)]
    assert (study.synth, study.backend) == ("area", "verilator")


def test_several_grids_are_joined_and_each_may_have_its_own_preset():
    grids = '[[config]]\n[[config]]\nlanes = [1, 2]\n[[config]]\npreset = ["default", "wide"]'
    study = read(f'base = "tiny"\n{RANDOM}{grids}')
    tiny, default, wide = (asdict(Config.preset(name)) for name in ("tiny", "default", "wide"))
    assert study.combinations == [tiny, tiny | {"lanes": 2}, default, wide]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_may_be_typed_loosely(encoding):
    text = 'Base = "Tiny"\r\nWorkloads = "Random"\r\n[Config]\r\nUB-Bytes = ["64KiB", 65536.0]'
    study = read(text, encoding)
    assert study.combinations == [asdict(Config.preset("tiny")) | {"ub_bytes": 65536}]
    assert [work.name for work in study.workloads] == ["random"]


def test_workloads_are_relative_to_the_file():
    Path("study/my/traces").mkdir(parents=True)
    Path("study/my/traces/list.txt").write_text("5\n6\n7\n")
    Path("study/my/traces/puts.json").write_text(
        json.dumps([{"kernel": "Scatter", "pattern": [1]}])
    )
    Path("study/my/clicks.csv").write_text("user,item\n1,40\n2,50\n")
    k = Kernel()
    k.load(k.gm(np.arange(24, dtype=np.int32)))
    k.save("study/my/saved.bin")
    table = '{ source = "my/clicks.csv", column = "item", op = ["gather", "scatter"] }'
    text = f'length = 2\nworkloads = ["my/traces", {table}, "my/saved.bin", "load", "load"]'
    works = read(text, name="study/sweep.toml").workloads
    assert [(work.name, work.op) for work in works] == [
        ("my/traces/list.txt", "gather"),
        ("my/traces/puts.json", "scatter"),
        ("my/clicks.csv [item]", "gather"),
        ("my/clicks.csv [item]", "scatter"),
        ("my/saved.bin", None),
        ("load", None),
    ]
    assert [works[n].sample.windows[0].indices.tolist() for n in (0, 2)] == [[5, 6], [40, 50]]
    assert works[4].digest == kernel_case("", k).digest


def test_the_op_of_a_whole_sweep_is_for_its_indices_alone():
    works = read('op = "scatter"\nworkloads = ["random", "load"]').workloads
    assert [work.op for work in works] == ["scatter", None]


def test_without_a_length_the_whole_file_counts_and_an_estimate_says_so():
    scattered = np.random.default_rng(0).integers(1 << 24, size=200_000)
    np.save("trace.npy", np.concatenate([np.arange(16_384), scattered]))
    study = read('workloads = "trace.npy"')
    assert study.workloads[0].sample.total == 216_384
    assert "trace.npy (gather): an estimate for all 216,384" in study.notes[0]
    assert read('workloads = "trace.npy"\nlength = 16384').workloads[0].sample.total == 16_384


def test_a_streams_digest_follows_its_type_and_its_row():
    lines = ["", 'dtype = "float32"', 'dtype = "float16"', "row = 2", 'op = "scatter"']
    assert len({read(f"{RANDOM}length = 9\n{line}").workloads[0].digest for line in lines}) == 4


def test_a_kernels_digest_follows_its_commands_and_both_memories():
    def digest(table=1, index=0, boundary=1, zeros=1):
        k = Kernel()
        k.gather_out_to_ub(k.gm(np.float32([table, 5])), k.ub(np.array([index])), boundary, 0)
        k.gm(np.zeros(zeros))
        return kernel_case("", k).digest

    assert len({digest(), digest(), digest(table=2), digest(index=1), digest(boundary=2)}) == 4
    assert digest(zeros=1 << 16) != digest()


def test_a_file_counts_once_and_hides_no_built_in_workload():
    Path("runs").mkdir()
    Path("runs/a.txt").write_text("5\n6\n")
    Path("random").write_text("7\n")
    study = read('workloads = ["runs", "./runs", "./runs/a.txt", "random", "./random"]')
    assert [work.name for work in study.workloads] == ["runs", "runs/a.txt", "random", "./random"]
    assert study.notes[0] == "runs is the built-in workload: for the folder, write ./runs"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('workload = ["random"]', "unknown key 'workload': did you mean 'workloads'?"),
        (f"{RANDOM}[config]\nlane = 2", "did you mean 'lanes'?"),
        (f"{RANDOM}[memory]\nlatancy = 2", "did you mean 'latency'?"),
        (f"{RANDOM}[configs]\nlanes = 2", "did you mean 'config'?"),
        ('workloads = "randon"', "did you mean 'random'?"),
        (f'{RANDOM}synth = "routed"', "did you mean 'route'?"),
        (f'{RANDOM}base = "tinny"', "did you mean 'tiny'?"),
        (f'{RANDOM}base = "tinny"\nconfig.preset = "wide"', "unknown base 'tinny'"),
        ('workloads = { source = "busy.py", op = "scatter" }', "op is only for indices"),
        ('workloads = { source = "take", op = "scatter" }', "op is only for indices"),
        ('workloads = { source = "random", column = "a" }', "column is only for index files"),
        (f"{RANDOM}lanes = [2]", "lanes belongs under [config], not above the first table"),
        (f"[memory]\n{RANDOM}", "workloads belongs above the first table, not under [memory]"),
        (f"{RANDOM}[config]\nlatency = 2", "latency belongs under [memory]"),
        (f"{RANDOM}[config]\nlanes = 2\nLanes = 4", "lanes is given twice"),
        (f"{RANDOM}[config]\nlanes = []", "lanes is an empty list"),
        (f"{RANDOM}[config]\nlanes = [2.5]", "lanes must be an integer"),
        (f"{RANDOM}[config]\nlanes = true", "lanes must be an integer"),
        (f"{RANDOM}[memory]\nlatency = -1", "latency must be from 0"),
        (f'{RANDOM}[memory]\nstall = "10%"', "stall must be a chance"),
        (f'{RANDOM}config = "tiny"', "config must be a table"),
        (f"{RANDOM}synth = false", "synth must be one of none, area, route"),
        (f"{RANDOM}length = 0", "length must be from 1"),
        (f"{RANDOM}row = 0", "row must be from 1"),
        (f'{RANDOM}dtype = "float8"', "unknown dtype 'float8'"),
        ("", "there are no workloads"),
        ("workloads = [3]", "a workload is a name in quotes"),
        ('workloads = ["gone.npy"]', "gone.npy: No such file"),
        ('workloads = ["idle.py"]', "the kernel works on no elements"),
        ("workloads = [", "sweep.toml: "),
        (
            f"{RANDOM}[config]\n" + "".join(f"{f} = {[*range(99)]}\n" for f in ("width", "lanes")),
            "combinations, and the limit is 1,000",
        ),
        (
            f"{RANDOM}[config]\noutstanding = {[*range(999)]}\n[memory]\nseed = {[*range(999)]}",
            "at most 20,000 rows",
        ),
    ],
    ids=lambda value: value[-30:],
)
def test_bad_input_is_named_before_anything_is_written(sweep, text, message):
    Path("idle.py").write_text("from veclane.kernel import Kernel\nkernel = Kernel()")
    Path("busy.py").write_text(Path("idle.py").read_text() + "\nkernel.load(kernel.gm([1]))")
    assert message in sweep(text, status=2).stderr
    assert not Path("out").exists()


def test_a_budget_needs_areas(sweep):
    assert "a budget needs areas" in sweep(f'{RANDOM}synth="none"', "--max-luts=9", status=2).stderr


def test_a_dry_run_counts_the_jobs_and_installs_nothing(sweep, tmp_path, monkeypatch):
    monkeypatch.setenv("VECLANE_CACHE", str(tmp_path / "cache"))
    text = (
        'workloads = ["random", "runs"]\n[config]\nlanes = [2, 3, 4]\n[memory]\nlatency = [1, 2, 3]'
    )
    assert sweep(text, "--dry-run", "--json").document == {
        **{"configurations": 3, "memories": 3, "workloads": 2, "rows": 18},
        **{"jobs": 2 * 3 * 2 + 2, "cached": 0},
    }
    assert "1 configuration cannot be built: lanes must be" in sweep(text, "--dry-run").stdout
    assert not Path("out").exists() and not Path("cache/tools").exists()


def test_every_row_of_the_example_can_run():
    study = read_study(ROOT / "examples/sweep.toml")
    kernel, *_ = read_kernel(ROOT / "examples" / study.workloads[-1].name)
    for combination in study.combinations:
        require_fit(lower(kernel), Config(**combination))
