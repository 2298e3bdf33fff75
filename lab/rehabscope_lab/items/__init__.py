"""Models that score the items of a form, judged by their agreement with the examiner."""
