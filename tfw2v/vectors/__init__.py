"""Trained vectors: queries, evaluation and file formats. No TensorFlow here."""
