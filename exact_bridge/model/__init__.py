"""ExACT's network, its stored form and its training."""
