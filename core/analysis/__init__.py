"""Compares predictions and annotators with the gold. Each figure in a table keeps its cases."""
