"""Which files of a tree are photographs, what labels them, and in which split they are."""
