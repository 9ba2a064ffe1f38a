"""Alembic migrations. They are numbered in order, and `database.REVISION` names the last."""
