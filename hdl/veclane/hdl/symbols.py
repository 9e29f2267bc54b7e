"""The names by which other tools refer to the generated Verilog."""

TOP = "veclane"
#: The one module that every RAM is an instance of. Each other module is named after its path.
RAM = f"{TOP}_ram"
#: With this macro, a RAM returns wrong data from a row that is being written.
RAM_CHECKS = "VECLANE_RAM_CHECKS"
#: This macro leaves out the wires that are only there to be seen in waves.
NO_PROBES = "VECLANE_NO_PROBES"
