"""Cohorts, folds and metrics, for every trainable plugin."""
