"""What the sidebar and the panel can do, as JSON in and JSON out. It runs on the background loop."""

from .captures import Workbench

__all__ = ["Workbench"]
