"""The therapist's report: one HTML file that needs nothing else. docs/report.md says how to read it."""

from rehabscope_gateway.report.page import prepare, render

__all__ = ["prepare", "render"]
