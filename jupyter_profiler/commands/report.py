from __future__ import annotations

import click

from .arguments import json_option
from .results import opened, paths_argument
from .screen import Screen, pass_screen


@click.command()
@paths_argument
@json_option
@pass_screen
def report(screen: Screen, paths: tuple[str, ...], as_json: bool) -> None:
    """Say why the job is slow.

    PATH is a trace file, a run folder, or a log dir, which stands for its newest run.
    """
    with opened(screen, paths) as profile:
        result = profile.report()
    if as_json:
        screen.show_json(result.to_json())
    else:
        screen.show_result(result)
