"""A user's own Verilog, with the mock as the lane: its files, its messages and its release."""

import pickle
import re
import shutil
from importlib.metadata import version

import pytest

from veclane.sim import Config, Memory
from veclane.sim.design import Design
from veclane.sim.errors import AssertionFailure, BuildError, SimulationError, WrongRelease
from veclane.sim.simulator import Simulator
from veclane.sim.user_verilog import UserVerilog
from veclane.toolchain import process
from veclane.waves.decode import decode
from veclane.waves.dump import Dump
from veclane.waves.lane import Lane

from . import mock_lane
from .mock_lane import CONFIG, OVERHEAD, Action, command, play

both = pytest.mark.parametrize("backend", ["icarus", "verilator"])
#: Each edit costs a build.
both_in_ci = pytest.mark.parametrize(
    "backend", ["icarus", pytest.param("verilator", marks=pytest.mark.slow)]
)


@pytest.fixture
def own(tmp_path):
    """Writes files, and reads the first ``given`` of them as the design."""

    def write(files, given=1):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(text)
        return UserVerilog.read(tmp_path / name for name in list(files)[:given])

    return write


def with_code(code, **registers):
    return mock_lane.text(**registers).replace(
        "  mock_buffer buffer ();", f"{code} mock_buffer buffer ();"
    )


def line_of(words):
    return 1 + mock_lane.text().partition(words)[0].count("\n")


@both_in_ci
def test_every_file_is_part_of_the_build_and_travels_with_it(backend, own, tmp_path):
    files = {
        "lane.v": with_code('`include "inc/outer.vh"', COUNT_COMMANDS="sum"),
        "adder.v": "module adder(input [31:0] a, output [31:0] y); assign y = a + 100; endmodule",
        "inc/outer.vh": '`include "inner.vh"\nwire [31:0] sum; adder add(rom[0] + `STEP, sum);',
        "inc/inner.vh": '`define STEP 10\nreg [31:0] rom[0:0]; initial $readmemh("rom.hex", rom);',
        "inc/rom.hex": "1",
    }
    edits = [("inc/inner.vh", "P 10", "P 20"), ("inc/rom.hex", "1", "2"), ("adder.v", "100", "200")]
    designs = [own(files, 2)]
    for name, old, new in edits:
        files[name] = files[name].replace(old, new)
        designs.append(own(files, 2))
    assert set(designs[0].files) == {tmp_path / name for name in files}

    shutil.rmtree(tmp_path)
    copies = (Design.of(CONFIG, pickle.loads(pickle.dumps(design))) for design in designs)
    sums = [play(backend, design=design).counters["commands"] for design in copies]
    assert sums == [111, 121, 122, 222]


def test_only_an_include_that_counts_is_followed(own):
    lane = """
        // `include "a.vh"
        /* `include "a.vh" */ initial $display("`include \\"a.vh\\"");
        `ifdef NEVER `include "missing.vh" `endif
        wire \\odd/*name ;
        `include /* why */ "b.vh" module veclane; endmodule
    """
    design = own({"lane.v": lane, "a.vh": "AAA", "b.vh": 'BBB `include "b.vh"'})
    assert ("AAA" in design.text, design.text.count("BBB")) == (False, 1)
    assert '`include "missing.vh"' in design.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n`include `FILE", r"lane.v:2: an `include must name its file in quotes"),
        ("// module veclane;", "there is no module veclane"),
    ],
)
def test_verilog_that_cannot_be_followed_is_refused(own, text, message):
    with pytest.raises(ValueError, match=message):
        own({"lane.v": text})


@pytest.mark.slow
@both
def test_a_compilers_message_has_the_users_file_and_line(backend, own, tmp_path):
    design = own({"my lane.v": with_code('`include "bad.vh"'), "bad.vh": "\n\nwire;\n"})
    with pytest.raises(BuildError, match=rf"compile .*my lane.v:\n.*{tmp_path}/bad.vh:3:"):
        Simulator(backend, CONFIG, Memory(), design).run(mock_lane.program())


@both
@pytest.mark.parametrize(
    ("action", "words", "text"),
    [
        (Action.ERROR, "$error", ": bad word 7"),
        (Action.FATAL, "$fatal", ": no way on"),
        (Action.ASSERT, "assert (", ""),
    ],
    ids=["error", "fatal", "assert"],
)
def test_an_assertion_fails_the_run_with_its_cycle(backend, action, words, text, own, capsys):
    user = own({"lane.v": mock_lane.text()})
    commands = command(Action.DISPLAY, 0x10), command(action), command(Action.DISPLAY, 0x20)
    with pytest.raises(AssertionFailure) as caught:
        play(backend, *commands, design=Design.of(CONFIG, user))
    # Reads of FEATURES and each field, and a cycle, come first. An action runs as its command ends.
    reads = 1 + len(vars(CONFIG))
    cycle, place = reads * 2 + 1 + 2 * (OVERHEAD - 1) + 2, f"{user.paths[0]}:{line_of(words)}"
    message = f"in cycle {cycle}, the Verilog reports an error at {place}{text}"
    assert str(caught.value).startswith(message)
    assert (caught.value.cycle, capsys.readouterr()) == (cycle, ("", "hello at 0x10\n"))


@both
def test_a_run_stops_at_its_first_error_and_the_waves_have_that_cycle(backend, tmp_path):
    """The read would take days."""
    commands, waves = (command(Action.ERROR), command(Action.READ)), tmp_path / "w.fst"
    with pytest.raises(AssertionFailure) as caught:
        play(backend, *commands, latency=1 << 31, waves=waves)
    assert 0 <= decode(Lane(Dump(waves))).runs[0].last_cycle - caught.value.cycle < 10_000


@both_in_ci
def test_a_timescale_of_the_users_changes_no_cycle(backend, own):
    cycles = []
    for prefix in "", "`timescale 1ns/1ps\n`default_nettype wire\n":
        design = Design.of(CONFIG, own({"lane.v": prefix + mock_lane.text()}))
        with pytest.raises(AssertionFailure) as caught:
            play(backend, command(Action.ERROR), design=design)
        cycles.append(caught.value.cycle)
    assert cycles[0] == cycles[1] > 0


@both_in_ci
def test_a_missing_data_file_is_an_error(backend, own):
    code = 'reg [7:0] rom[0:0]; initial $readmemh("nowhere.hex", rom);'
    design = own({"lane.v": with_code(code, COUNT_COMMANDS="rom[0]")})
    with pytest.raises(AssertionFailure, match=r"nowhere\.hex"):
        play(backend, design=Design.of(CONFIG, design))


@both
def test_an_early_finish_is_no_success(backend):
    with pytest.raises(SimulationError, match="ended early"):
        play(backend, command(Action.FINISH))


@both
def test_a_lane_without_probes_runs_without_a_profile(backend, own):
    simulator = Simulator(backend, CONFIG, Memory(latency=5), own({"lane.v": mock_lane.text()}))
    outcome = simulator.run(mock_lane.program(command(Action.READ)))
    assert (outcome.cycles, outcome.timeline) == (OVERHEAD + 5, None)
    assert "lacks inner signals" in simulator.missing_probe


@pytest.mark.parametrize(
    ("header", "release"),
    [("generated for this configuration:", "0.1.0"), ("release 9.1.0, for this", "9.1.0")],
)
def test_another_releases_header_is_refused(own, header, release):
    with pytest.raises(ValueError, match=f"install veclane {release} to simulate it"):
        own({"lane.v": f"// The veclane vector lane, {header}\nmodule veclane; endmodule"})


def test_without_a_header_the_features_register_tells_the_release(own):
    refusing = "assign s_axil_rresp = s_axil_rdata == 'hbad ? 2 : 0;"
    old = with_code(refusing, FEATURES="'hbad").replace(", s_axil_rresp} = 0", "} = 0")
    this = re.escape(version("veclane"))
    for text, message in (
        (old, rf"from veclane 0\.1\.0, and this is veclane {this}: install veclane 0\.1\.0"),
        (mock_lane.text(FEATURES=255), "from another release"),
    ):
        with pytest.raises(WrongRelease, match=message):
            play("icarus", design=Design.of(CONFIG, own({"lane.v": text})))


def test_the_header_gives_the_configuration(own):
    header = "".join(f"//   {name} = {value:d}\n" for name, value in vars(CONFIG).items())
    stated, bare = (own({"l.v": f"{text}module veclane; endmodule"}) for text in (header, ""))
    assert stated.config() == stated.config(CONFIG) == bare.config(CONFIG) == CONFIG
    with pytest.raises(ValueError, match="was generated for"):
        stated.config(Config())
    with pytest.raises(ValueError, match="add --preset or --set"):
        bare.config()


@both
def test_a_file_that_the_simulator_cannot_write_is_named(backend, monkeypatch):
    """A limit on the size of files stands in for a full disk: the new pages do not fit."""
    play(backend)  # Builds it.
    spawn, limited = process.spawn, ["sh", "-c", 'trap "" XFSZ; ulimit -f 128; exec "$@"', "sh"]
    monkeypatch.setattr(process, "spawn", lambda words, **rest: spawn([*limited, *words], **rest))
    writes = [command(Action.WRITE, 4096 * page) for page in range(40)]
    with pytest.raises(OSError, match=r"could not write it.*gm\.bin"):
        play(backend, *writes, latency=1)
