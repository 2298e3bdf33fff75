"""Models that name a class: the exercise, its correctness or the condition."""
