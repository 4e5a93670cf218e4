"""How a configuration is scored: bond types, the bonds between segments, and the landscape that they add up to."""
