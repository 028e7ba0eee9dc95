"""Chrome trace JSON, as PyTorch, MXNet, PaddlePaddle, TensorFlow, JAX and others write it."""

from .reader import read_chrome

__all__ = ["read_chrome"]
