"""The gateway's Prometheus metrics. docs/monitoring.md lists them."""
