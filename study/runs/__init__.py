"""Running a batch of recordings, storing the results, and publishing them to the graph."""
