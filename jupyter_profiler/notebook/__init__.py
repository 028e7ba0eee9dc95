"""What runs in a kernel: the magics, the panel and rich display."""
