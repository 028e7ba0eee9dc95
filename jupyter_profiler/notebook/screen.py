"""A command's output in a cell."""

from __future__ import annotations

from ..api import Capture
from ..commands.screen import Screen


class NotebookScreen(Screen):
    def after_capture(self, capture: Capture) -> None:
        self.show_result(capture.load().report())

    def is_live(self) -> bool:
        # Redrawing takes a widget, which a saved notebook would reopen as "model not found".
        return False
