"""Reading targets: which files label a photograph, and what they say."""
