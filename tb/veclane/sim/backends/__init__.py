"""The simulators. Each is a package with `build`, `elaborate` and `run`."""
