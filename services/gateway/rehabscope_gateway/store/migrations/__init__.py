"""Alembic's environment. A released revision is never changed."""
