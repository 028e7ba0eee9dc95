from __future__ import annotations

import click

from ..analysis.profile import compare as compare_runs
from ..errors import EXIT_REGRESSION, ProfilerError
from ..units import parse_percentage
from .arguments import json_option
from .results import opened
from .screen import Screen, pass_screen


@click.command()
@click.argument("base")
@click.argument("new")
@click.option("--fail-above", metavar="PERCENT", help="Exit with 4 if steps are slower by more, such as 5%.")
@json_option
@pass_screen
def compare(screen: Screen, base: str, new: str, fail_above: str | None, as_json: bool) -> None:
    """Show what changed from the run BASE to the run NEW."""
    allowed = None if fail_above is None else parse_percentage(fail_above)
    with opened(screen, [base]) as before:
        result = compare_runs(before, new)
    if as_json:
        screen.show_json(result.to_json())
    else:
        screen.show_result(result)
    if allowed is not None and result.step_change is None:
        raise ProfilerError("--fail-above cannot judge a run with no whole step.", "Capture for longer.")
    if allowed is not None and result.is_regression(allowed):
        screen.note(f"Steps are slower by more than the {allowed * 100:g}% that is allowed.")
        raise click.exceptions.Exit(EXIT_REGRESSION)
