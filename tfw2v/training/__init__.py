"""Sampling, the tf.data pipeline, and the Keras model."""
