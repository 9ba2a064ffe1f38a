"""The pipeline that reads a note, and the runner that applies it to many notes."""
