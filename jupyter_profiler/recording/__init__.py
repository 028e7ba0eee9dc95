"""Getting traces out of running processes."""
