"""What every detector with a healthy reference shares: whom it judges, over which phases, and against whom."""
