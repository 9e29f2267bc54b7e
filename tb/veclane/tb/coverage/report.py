"""The HTML report."""

from pathlib import Path

from .plan import sections
from .scores import LINE_GOAL_PERCENT, Scores


def html(scores: Scores) -> str:
    import jinja2  # Here, because no worker needs it.

    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["grouped"] = "{:,}".format
    text = Path(__file__).with_suffix(".html.j2").read_text(encoding="utf-8")
    return environment.from_string(text).render(
        scores=scores, sections=sections(), goal=LINE_GOAL_PERCENT
    )
