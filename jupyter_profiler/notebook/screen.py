"""A command's output in a cell."""

from __future__ import annotations

from typing import TYPE_CHECKING

from IPython.display import display

from ..api import Capture
from ..commands.screen import Screen

if TYPE_CHECKING:
    from ..analysis.comparison import Comparison
    from ..analysis.report import Report


class NotebookScreen(Screen):
    def show_result(self, result: Report | Comparison) -> None:
        display(result)

    def after_capture(self, capture: Capture) -> None:
        self.show_result(capture.load().report())

    def is_live(self) -> bool:
        # Redrawing takes a widget, which a saved notebook would reopen as "model not found".
        return False
