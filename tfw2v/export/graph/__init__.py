"""The graph that TF Serving runs. It holds no Keras layer, as the C++ loader would fail."""
