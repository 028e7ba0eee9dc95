from __future__ import annotations

import click

from ..display.page import write_report_html
from .arguments import json_option
from .results import opened, paths_argument
from .screen import Screen, pass_screen


@click.command()
@paths_argument
@click.option("--html", "html_file", metavar="FILE", help="Also write one self-contained page, to send on.")
@json_option
@pass_screen
def report(screen: Screen, paths: tuple[str, ...], html_file: str | None, as_json: bool) -> None:
    """Say why the job is slow.

    PATH is a trace file, a run folder, or a log dir, which stands for its newest run.
    """
    with opened(screen, paths) as profile:
        written = None if html_file is None else write_report_html(profile, html_file)
        result = profile.report()
    if as_json:
        screen.show_json(result.to_json())
    else:
        screen.show_result(result)
        if written:
            screen.say(f"\nWrote {written}.")
