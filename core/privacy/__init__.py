"""Finding and hiding what identifies a person."""
