"""Small real programs, healthy or with one planted fault, to judge the report by."""
