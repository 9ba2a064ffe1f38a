"""Matching diagnoses, operations and drugs to the user's own code list."""
