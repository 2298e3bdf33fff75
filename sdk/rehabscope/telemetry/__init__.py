"""What a server tells its operator: logs and traces. None of it holds anything about a patient."""
