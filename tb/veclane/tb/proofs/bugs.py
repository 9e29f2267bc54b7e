"""For each proof, by name, bugs that it must find.

``--controls`` puts them into a copy of the Verilog, one at a time. Each must give a trace from
reset that breaks the property named for it. Lemmas are left out of that search.
"""

from .equivalence import SAME
from .proof import Bug

_ZEROS_DIFFER = Bug(
    "tells -0 from +0",
    "bits_are_right",
    ("dut.comparator", "same = equal64 |", "same = equal64 | 0 &"),
)
_SWAPS_ELEMENTS = Bug(
    "swaps two 32-bit elements",
    "bits_are_right",
    ("dut", "{true[7], true[3]}", "{true[3], true[7]}"),
)
_FORGETS_THE_DATA = ("dut.registers", "& has_word)", ")")
_DROPS = Bug(
    "drops what reaches its second stage",
    "queue_loses_nothing",
    ("dut", "stage1_valid <= stage0_valid", "stage1_valid <= 1'h0"),
)

_MISALIGNED = Bug(
    "accepts a misaligned pointer",
    "job_is_sound",
    ("dut.decoder", "breaks_alignment <=", "breaks_alignment <= 0 &"),
)
_TRUNCATES = Bug(
    "accepts an allocation beyond the address space",
    "allocation_is_the_commands",
    ("dut.decoder", "breaks_address <=", "breaks_address <= 0 &"),
)
_OVERRUNS = Bug(
    "tests only the start of a run",
    "stays_inside",
    ("dut.addresses", "overruns =", "overruns = 0 &"),
)
_IGNORES_THE_END = Bug(
    "does not test a beat against the allocation's end",
    "stays_inside",
    ("dut.guard", "checked_late <=", "checked_late <= 0 &"),
)
_CHECKS_ANOTHER_LINE = Bug(
    "checks a burst's later beats at its first line",
    "stays_inside",
    ("dut.guard", "next_line <= line +", "next_line <= line + 0 *"),
)
_ENDS_EARLY = Bug(
    "ends a burst a beat early",
    "wlast_matches_awlen",
    ("dut.guard", "next_len <= length - 8'h1", "next_len <= length - 8'h2"),
)
_LENGTHENS = Bug(
    "lengthens bursts",
    "aw_stays_in_its_page",
    ("dut.guard", "in_burst ? next_len :", "in_burst ? next_len : 8'h1 |"),
)

BUGS: dict[str, list[Bug]] = {
    "compare-tiny": [_ZEROS_DIFFER, _SWAPS_ELEMENTS],
    "compare-default": [_ZEROS_DIFFER],
    "slices-1": [Bug("overwrites its output", "o_holds", ("dut", "~backed_up", "1'h1"))],
    "slices-4": [
        Bug(
            "takes a transfer while full", "queue_never_overfills", ("dut", "~backed_up[0]", "1'h1")
        )
    ],
    "skid": [
        Bug(
            "gives out the newer transfer first",
            "queue_keeps_order",
            ("dut", "spare_full ? spare : i__payload", "i__payload"),
        )
    ],
    "queue-2": [
        Bug(
            "reads a row while it is written",
            "queue_keeps_order",
            ("dut", "rd_en = (~zero) &", "rd_en = (~zero | wr_en) &"),
        )
    ],
    "queue-8": [
        Bug(
            "reads every second row",
            "queue_keeps_order",
            ("dut", "rd_addr + 3'h1", "rd_addr + 3'h2"),
        )
    ],
    "pipeline": [_DROPS],
    "pipeline-in-step": [_DROPS],
    "tally": [Bug("is full too late", "knows_when_full", ("dut", "== 3'h4", "== 3'h5"))],
    "ports": [
        Bug(
            "withdraws a write address",
            "m_axi_aw_holds",
            ("dut.writer.master.aw_skid", "(~o__valid) | o__ready", "1'h1"),
        ),
        Bug(
            "answers a register write before its data",
            "s_axil_b_follows_w",
            _FORGETS_THE_DATA,
        ),
    ],
    "front-end-tiny": [_MISALIGNED],
    "front-end-default": [_TRUNCATES],
    "front-end-wide": [_TRUNCATES],
    "front-end-fpga": [_TRUNCATES],
    "generator-tiny": [
        _OVERRUNS,
        Bug(
            "gives the reader's requests to the writer",
            "client1_gets_only_its_own",
            ("dut.owners", "held0 <=", "held0 <= 1'h1 |"),
        ),
    ],
    "generator-small": [
        Bug(
            "does not test lane 1 against the allocation's end",
            "stays_inside",
            ("dut.addresses", "compared_late <=", "compared_late <= 2'b01 &"),
        )
    ],
    "writer-tiny": [
        Bug(
            "strobes the first byte of every beat",
            "stays_inside",
            ("dut.combiner", "<= strobe0;", "<= strobe0 | 8'h1;"),
        ),
        Bug(
            "marks every beat as the last",
            "wlast_matches_awlen",
            ("dut.combiner", "placed_burst <=", "placed_burst <= 10'h2 |"),
        ),
    ],
    "float-add": [
        Bug(
            "gives -0 when opposites cancel",
            "result_is_right",
            ("dut", "(~(narrow0_subtracted &", "(~(1'h0 & narrow0_subtracted &"),
        )
    ],
    "float-multiply": [
        Bug(
            "makes a product odd, which breaks its ties",
            "result_is_right",
            ("dut", "half0_low <=", "half0_low <= 32'h1 |"),
        )
    ],
    "writer-default": [_IGNORES_THE_END, _ENDS_EARLY],
    "writer-wide": [_IGNORES_THE_END],
    "writer-fpga": [_CHECKS_ANOTHER_LINE, _LENGTHENS],
    "verilog-tiny": [Bug("loses a term", SAME, _FORGETS_THE_DATA)],
    "reader": [
        Bug(
            "lengthens bursts",
            "ar_stays_in_its_page",
            ("dut.lookup", "looked_burst <=", "looked_burst <= 10'h4 |"),
        )
    ],
}
