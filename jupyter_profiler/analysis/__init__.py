"""What the tables say: ops, memory, steps, findings and comparisons."""
