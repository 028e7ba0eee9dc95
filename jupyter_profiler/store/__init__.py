"""The log dir: its layout, manifests, and how a run gets there whole."""
