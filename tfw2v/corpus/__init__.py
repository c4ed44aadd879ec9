"""The vocabulary, and the corpus as memory-mapped ids."""
