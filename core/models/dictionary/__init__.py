"""Extractors that look terms up."""
