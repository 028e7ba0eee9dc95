"""Repeated short captures that keep the slow moments."""

from .watch import Beat, Watch, WatchPlan

__all__ = ["Beat", "Watch", "WatchPlan"]
