"""The Keras model, with its datasets and callbacks."""
