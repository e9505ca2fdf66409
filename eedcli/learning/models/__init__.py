"""Networks by name. Each takes RGB from 0 to 1, of any size, and normalises it itself."""
