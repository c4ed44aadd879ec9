"""The CPU engine: one numba kernel with explicit vector instructions."""
