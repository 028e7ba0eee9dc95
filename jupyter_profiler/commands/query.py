from __future__ import annotations

import click

from .arguments import json_option
from .results import csv_option, opened, paths_argument, show_rows
from .screen import Screen, pass_screen


@click.command()
@paths_argument
@click.argument("sql")
@json_option
@csv_option
@pass_screen
def query(screen: Screen, paths: tuple[str, ...], sql: str, as_json: bool, as_csv: bool) -> None:
    """Run DuckDB SQL over all hosts of a run.

    PATH is a trace file, a run folder, or a log dir, which stands for its newest run.
    The views are events, attributes, counters, allocations, hosts and devices;
    "DESCRIBE events" lists the columns of one.
    """
    with opened(screen, paths) as profile:
        rows = profile.sql(sql)
    show_rows(screen, rows, as_json, as_csv)
