"""The knowledge as memory-mapped arrays: building them, caching them, and keeping them in step with a store."""
