"""The update step, and nothing else. Both engines take the same batches."""
