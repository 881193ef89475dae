"""From held-out predictions to scores, intervals and tests."""
