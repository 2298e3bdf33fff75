"""The pipeline that composes the other services, and what it writes."""
