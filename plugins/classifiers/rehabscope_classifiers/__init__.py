"""Which exercise it is."""
