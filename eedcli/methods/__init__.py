"""Arrays in, arrays out: no paths, no printing."""
