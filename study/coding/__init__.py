"""Codings in the files that people keep them in: reading and writing ELAN and BORIS, and importing their labels."""
