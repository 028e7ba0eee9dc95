"""The entry point of a demo worker's process."""

from ..lifeline import exit_with_parent

if __name__ == "__main__":
    exit_with_parent()  # first, since TensorFlow takes seconds to import

    from .train import train

    train()
