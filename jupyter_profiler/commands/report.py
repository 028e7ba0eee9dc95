from __future__ import annotations

import click

from .arguments import json_option
from .results import opened, paths_argument
from .screen import Screen, pass_screen


@click.command()
@paths_argument
@click.option("--html", "html_file", metavar="FILE", help="Also write one self-contained page, to send on.")
@click.option("--scheduler", metavar="ADDRESS", default="", help="Read the traces on this Dask cluster.")
@json_option
@pass_screen
def report(
    screen: Screen, paths: tuple[str, ...], html_file: str | None, scheduler: str, as_json: bool
) -> None:
    """Say why the job is slow.

    PATH is a trace file, a run folder, or a log dir, which stands for its newest run.
    """
    with opened(screen, paths, scheduler) as profile:
        if html_file is not None:
            from ..display.page import write_report_html

            written = write_report_html(profile, html_file)
        result = profile.report()
    if as_json:
        screen.show_json(result.to_json())
    else:
        screen.show_result(result)
        if html_file is not None:
            screen.say(f"\nWrote {written}.")
