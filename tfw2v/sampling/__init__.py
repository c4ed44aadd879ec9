"""From a corpus to blocks of words with their negatives. Nothing here needs TensorFlow."""
