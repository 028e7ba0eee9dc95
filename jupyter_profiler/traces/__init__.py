"""Traces as tables: one reader a format, a cache, SQL and export."""
