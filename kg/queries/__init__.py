"""Questions put to an index: ego graphs, affordances, inheritance, decayed paths, routines and word lists."""
