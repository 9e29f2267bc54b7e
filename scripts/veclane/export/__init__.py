"""``veclane export``: a kernel as C source that firmware can link."""
