from __future__ import annotations

from typing import Any

import click

from ..analysis.ops import GROUPS, SORT_KEYS
from .arguments import json_option
from .results import csv_option, opened, paths_argument, show_rows
from .screen import Screen, pass_screen


@click.command()
@paths_argument
@click.option("--sort-by", type=click.Choice(SORT_KEYS, case_sensitive=False), default="total")
@click.option("--ascending", is_flag=True, help="Smallest first.")
@click.option("--group-by", type=click.Choice(GROUPS, case_sensitive=False), default="name")
@click.option("--limit", type=click.IntRange(min=0), metavar="N", help="Show only the first N rows.")
@json_option
@csv_option
@pass_screen
def ops(screen: Screen, paths: tuple[str, ...], as_json: bool, as_csv: bool, **choices: Any) -> None:
    """Show the count and time of each op and kernel.

    PATH is a trace file, a run folder, or a log dir, which stands for its newest run.
    """
    with opened(screen, paths) as profile:
        rows = profile.ops(**choices)
    show_rows(screen, rows, as_json, as_csv)
