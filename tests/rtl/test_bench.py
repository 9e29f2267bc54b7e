"""The whole lane on cocotbext-axi's buses, under Icarus."""

import pytest

from veclane.sim import Config, design, icarus
from veclane.tb.bench import lane

EVERY_PRESET = ["no_output_is_unknown_after_reset", "registers_describe_the_lane"]
WITH_A_CACHE_TOO = [
    "random_kernels_match_the_model",
    "commands_can_be_pushed_through_registers",
    "error_responses_are_faults",
    "another_masters_write_is_seen",
]
TINY_ONLY = [
    "wrong_register_accesses_are_refused",
    "clearing_a_fault_abandons_a_half_sent_command",
    "a_late_bus_error_outranks_later_faults",
    "each_rule_faults_and_the_lane_recovers",
    "wrong_lengths_and_random_bits_never_hang",
]


@pytest.mark.parametrize(
    ("preset", "scenario"),
    [
        *(("tiny", scenario) for scenario in EVERY_PRESET + WITH_A_CACHE_TOO + TINY_ONLY),
        *(("default", scenario) for scenario in EVERY_PRESET + WITH_A_CACHE_TOO),
        *(("wide", scenario) for scenario in EVERY_PRESET),
    ],
)
def test_scenario(preset, scenario):
    """`run_tests` raises unless the scenario ran and passed."""
    config = Config.preset(preset)
    settings = {**lane.settings(config), "COCOTB_TEST_FILTER": scenario}
    icarus.run_tests("veclane.tb.bench.scenarios", design.verilog_file(config), settings=settings)
