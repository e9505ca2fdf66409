"""Results as tables and figures, and those as files."""
