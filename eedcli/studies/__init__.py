"""A study file becomes duplicates, runs, evaluations and a report."""
