"""A project: one SQLite file. Everything else goes through `project.Project`."""
