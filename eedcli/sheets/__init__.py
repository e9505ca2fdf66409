"""Contact sheets: of labels, of previews and of predictions."""
