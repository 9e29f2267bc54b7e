"""Area and clock frequency on a Lattice ECP5, by Yosys and nextpnr."""
