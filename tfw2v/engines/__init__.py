"""The one update, as a numba kernel in `fused/` and as TensorFlow ops in `graph/`."""
