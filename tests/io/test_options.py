from dataclasses import replace
from pathlib import Path

import pytest

from veclane.io.command_line import describe
from veclane.io.options import read_config
from veclane.isa.config import Config

TINY = Config.preset("tiny")


def test_settings_go_over_the_file_and_the_file_over_the_preset(tmp_path):
    file = tmp_path / "lane.toml"
    file.write_text('preset = "wide"\nlanes = 2\noutstanding = 9\n')
    assert read_config(None, file) == replace(Config.preset("wide"), lanes=2, outstanding=9)
    assert read_config("Tiny", file, ["lanes=4"]) == replace(TINY, lanes=4, outstanding=9)


def test_the_file_in_the_manual_of_release_0_1_0():
    file = Path(__file__).with_name("release-0.1.0.toml")
    assert read_config(None, file) == replace(TINY, lanes=2, ub_bytes=65536)


def test_only_the_final_combination_has_to_be_legal():
    assert read_config("tiny", None, ["lanes=16", "bus_bytes=16"]).lanes == 16


@pytest.mark.parametrize("setting", ["ub_bytes=65536", "UB-BYTES = 64KiB", "ub_bytes=0x10000"])
def test_a_setting_as_people_type_it(setting):
    assert read_config(settings=[setting]) == Config(ub_bytes=65536)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_as_people_save_it(tmp_path, encoding):
    file = tmp_path / "lane.toml"
    file.write_bytes('# é\r\nLanes =\u00a04.0\r\n\r\nub-bytes = "64k"'.encode(encoding))
    assert read_config(None, file) == Config(lanes=4, ub_bytes=65536)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("lane = 4", "did you mean 'lanes'"),
        ('preset = "tinny"', "did you mean 'tiny'"),
        ("lanes = true", "lanes must be an integer"),
        ("lanes = [2, 4]", "lanes must be an integer"),
        ("lanes = 2\nLANES = 4", "given twice"),
        ("[config]\nlanes = 4", "at the top of the file"),
        ("\nlanes 4", "line 2"),
        ("", "sets nothing"),
        ("lanes = " + "[" * 5000, "nest"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, text, message):
    (tmp_path / "lane.toml").write_text(text)
    with pytest.raises(ValueError, match=rf"lane\.toml: .*{message}"):
        read_config(None, tmp_path / "lane.toml")


def test_a_config_is_described_by_its_nearest_preset():
    assert describe(Config()) == "default"
    assert describe(replace(TINY, lanes=2)) == "tiny with lanes=2"
