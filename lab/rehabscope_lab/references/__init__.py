"""Models that learn from healthy people alone, judged by whom they flag."""
