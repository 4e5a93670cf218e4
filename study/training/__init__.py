"""Learning an adapter or an event model from a manifest."""
