"""From sets to findings, through model plugins."""
