"""From text to numbered tokens. `rules.py` says what a token is; start there."""
