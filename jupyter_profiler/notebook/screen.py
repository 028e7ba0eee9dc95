"""A command's output in a cell."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click
from IPython.core.error import UsageError
from IPython.display import display

from ..commands.screen import Screen
from ..errors import ProfilerError

if TYPE_CHECKING:
    from ..analysis.comparison import Comparison
    from ..analysis.report import Report
    from ..api import Capture


class NotebookScreen(Screen):
    def show_result(self, result: Report | Comparison) -> None:
        display(result)

    def after_capture(self, capture: Capture) -> None:
        self.show_result(capture.load().report())

    def is_live(self) -> bool:
        # Redrawing takes a widget, which a saved notebook would reopen as "model not found".
        return False


@contextlib.contextmanager
def usage_errors() -> Iterator[None]:
    """Shows our errors as one line, without a traceback, and still fails the cell."""
    try:
        yield
    except click.ClickException as error:
        raise UsageError(f"{error.format_message()} See %profile --help.") from None
    except ProfilerError as error:
        raise UsageError(str(error)) from None
    except click.Abort:
        raise KeyboardInterrupt from None
