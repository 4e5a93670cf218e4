"""Manifests: a table of recordings or their segments, with or without labels."""

from study.inputs.manifest.reading import read_manifest
from study.inputs.manifest.rows import ManifestRow, recordings_of, untrimmed
from study.inputs.manifest.writing import write_manifest

__all__ = ["ManifestRow", "read_manifest", "recordings_of", "untrimmed", "write_manifest"]
