"""The Extract page."""
