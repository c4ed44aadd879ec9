"""Vectors for other tools: TF Serving and the TensorBoard projector."""
