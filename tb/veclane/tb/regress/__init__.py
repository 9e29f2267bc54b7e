"""The random regression: draw a test, run it, and shrink it if it fails."""
