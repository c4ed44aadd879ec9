"""Joining neighbouring tokens into phrases."""
