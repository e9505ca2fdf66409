"""One thin adapter per dataset command, between a method and the pipeline."""
