"""The sources of variables' values. Each finds a variable's candidates in the index."""
