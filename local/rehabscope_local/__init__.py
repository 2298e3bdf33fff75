"""The four services in one process: `assess("curl.mp4", exercise="arm_curl", out="visit")`."""

from rehabscope_local.suite import Suite

__all__ = ["Suite", "assess"]

assess = Suite().assess
