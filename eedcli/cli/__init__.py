"""Flags, progress and tables. Heavy layers are imported inside commands, to keep --help quick."""
