"""Filling in a Jinja template."""

from collections.abc import Callable, Mapping
from pathlib import Path


def render(
    path: Path, /, filters: Mapping[str, Callable[..., object]] | None = None, **values: object
) -> str:
    """The template may include others beside it. In ``NAME.html.j2``, every value is escaped."""
    import jinja2  # Here, so that a process that renders nothing starts sooner.

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(path.parent),
        undefined=jinja2.StrictUndefined,
        autoescape=".html" in path.suffixes,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(filters or {})
    environment.globals.update(values)  # So that an imported template sees them too.
    return environment.get_template(path.name).render()
