"""A reader for each maker's files. A reader reports what its file says, and leaves judging it to `checks`."""
