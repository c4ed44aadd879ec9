"""What a model is. Only `keras/` needs TensorFlow."""
