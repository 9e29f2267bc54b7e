"""Finding, installing and running the external tools, and caching what they build."""
