"""What a button or a command does, with a module for each task."""
