"""The vector unit: the ops that stay inside the buffer."""
