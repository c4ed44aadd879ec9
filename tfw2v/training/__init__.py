"""A whole run: reading, fitting, checkpoints and continuing."""
