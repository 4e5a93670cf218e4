"""Codings as people make and keep them: ELAN, BORIS and manifests; and the agreement between two."""
