"""How an external tool can fail."""


class ToolError(RuntimeError):
    """A tool is missing and could not be installed."""


class ProcessError(RuntimeError):
    """A tool ran, and failed."""
