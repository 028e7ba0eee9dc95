"""A small distributed training job to profile, and the notebook that goes with it."""
