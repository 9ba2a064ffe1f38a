"""The commands. Each only calls the same functions that the window calls."""
