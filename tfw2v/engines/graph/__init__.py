"""The update as TensorFlow ops, for a GPU."""
