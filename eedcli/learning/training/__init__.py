"""The training loop, and what it can train."""
