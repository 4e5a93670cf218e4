"""Plumbing that knows nothing of the other packages: errors, files, tables, arrays, progress and bundles."""
