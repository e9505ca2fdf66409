"""Models scored on datasets."""
