"""A study in the window: its table, the evidence beside it, and its dialogs."""
