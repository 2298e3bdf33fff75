"""Vendors' own scoring services, beside ours."""
