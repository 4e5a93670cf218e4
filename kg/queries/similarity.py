"""What Numberbatch's word vectors say: the terms nearest to a label, and how typical a noun is as a verb's object."""

from collections.abc import Sequence

import numpy as np

from kg.index.index import Index
from kg.queries.inheritance import Reach
from kg.queries.statements import Objects, objects_of
from kgtool_support.arrays import Floats, unit_rows
from kgtool_support.errors import KgtoolError


def nearest_terms(index: Index, label: str, *, limit: int) -> list[tuple[str, float]]:
    """Return up to `limit` names with their cosines to a label, nearest first, without the label's own terms.

    Raises `KgtoolError` if the graph lacks the label, or if neither it nor any of its words has a vector.
    """
    if not len(index.matrix):
        raise KgtoolError("No vectors are loaded. Run `kgtool load-conceptnet`, or give it --numberbatch FILE.")
    excluded = {index[term] for term in index.require(label)}
    vector = index.label_vectors([label])[0]
    if not vector.any():
        raise KgtoolError(f"Numberbatch has no vector for {label!r} or its words. Try `kgtool ego`.")
    nearest = index.keyed_vectors.similar_by_vector(vector, topn=limit + len(excluded))
    return [(name, cosine) for name, cosine in nearest if name not in excluded][:limit]


def meanings(index: Index, labels: Sequence[str], reached: Reach) -> Floats:
    """Return a unit vector for each label: its own, blended with those of the terms that it reaches.

    A label with no vector of its own may thus get one. Its row is zero only if none of those terms has one either.
    """
    return unit_rows(index.label_vectors(labels) + _weighted_sums(index, reached, len(labels)))


def typical_objects(index: Index, verbs: Sequence[str], reached: Reach) -> Floats:
    """Return a unit vector for each verb, halfway between its own meaning and the things it is said to be done to."""
    objects = _weighted_sums(index, objects_of(index, reached), len(verbs))
    return unit_rows(unit_rows(objects) + meanings(index, verbs, reached))


def _weighted_sums(index: Index, table: Reach | Objects, label_count: int) -> Floats:
    """Add up the vectors of each label's terms. Strengths are squared, so that the many weak terms count for less."""
    weights = (table.strength**2).astype(np.float32)
    rows = np.flatnonzero(index.has_vector(table.term))
    rows = rows[np.argsort(table.label[rows], kind="stable")]
    starts = np.searchsorted(table.label[rows], np.arange(label_count + 1))
    sums = np.zeros((label_count, index.matrix.shape[1]), np.float32)
    for label in range(label_count):
        label_rows = rows[starts[label] : starts[label + 1]]
        sums[label] = weights[label_rows] @ index.vectors(table.term[label_rows])
    return sums
