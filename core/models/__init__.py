"""Extractors, and the folders that trained ones live in."""
