"""What the vendor's scripts test before they use an op that only the Ascend 950 has."""

is_compile_on_910_95 = True
