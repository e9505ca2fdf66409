"""One evaluator for each kind of measurement. Each task lists its own."""
