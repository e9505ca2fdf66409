"""The one pipeline that all dataset commands share."""
