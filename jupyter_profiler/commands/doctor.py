from __future__ import annotations

from dataclasses import asdict

import click

from ..checkup import run_checks
from ..config import Profiler
from .arguments import cluster_options, json_option, logdir_option
from .drawing import plain, table
from .screen import Screen, pass_screen


@click.command()
@cluster_options
@logdir_option
@json_option
@pass_screen
def doctor(screen: Screen, profiler: Profiler, as_json: bool) -> None:
    """Check that everything is ready to capture, and say how to mend what is not."""
    checks = list(run_checks(profiler))
    if as_json:
        screen.show_json([asdict(check) for check in checks])
    else:
        marks = {True: plain("pass", "green"), False: plain("FAIL", "red")}
        rows = ((marks[check.ok], check.name, f"{check.detail} {check.remedy}".strip()) for check in checks)
        screen.show(table(("", "Check", ""), rows))
    if not all(check.ok for check in checks):
        raise click.exceptions.Exit(1)
