"""The schema editor: a tab for each part of the schema."""
