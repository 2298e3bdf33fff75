"""Models that estimate a score, judged by their errors."""
