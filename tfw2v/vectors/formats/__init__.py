"""Vector files, and files of questions."""
