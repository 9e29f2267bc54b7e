"""Area and clock frequency, on a Lattice ECP5 or in standard cells."""
