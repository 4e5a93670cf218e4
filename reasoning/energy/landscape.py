"""The energy of every configuration of many moments, as a sum of small tables. Solvers see nothing else.

A *state* is a configuration reduced to its labels: an array whose last axis holds the index of one label for each
role, in the order of `ROLES`. An *axis* is a role's position in that order.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from grounding.evidence import Role
from kgtool_support.arrays import Floats, Ints

ROLES: tuple[Role, ...] = ("action", "object", "second_object")
ACTION, OBJECT, SECOND_OBJECT = range(len(ROLES))


@dataclass(frozen=True, eq=False)
class Factor:
    """A table of energies over the labels of one or two roles.

    `table` has an axis for moments, of length 1 if all moments are alike, and then an axis for each role.

    Where few pairs of labels have an energy of their own, `columns` keeps the table small. `table` is then moments by
    columns, and `columns` has an axis for each role and gives the column that each pair of labels takes.
    """

    roles: tuple[Role, ...]
    table: Floats
    columns: Ints | None = None

    @cached_property
    def axes(self) -> list[int]:
        """The position of each of the factor's roles in a state."""
        return [ROLES.index(role) for role in self.roles]

    def at(self, moments: Ints, states: Ints) -> Floats:
        """Return the energy of each state. `moments` broadcasts against all but the last axis of `states`."""
        labels = tuple(states[..., axis] for axis in self.axes)
        rows = moments % len(self.table)
        if self.columns is None:
            return self.table[rows, *labels]
        return self.table[rows, self.columns[labels]]

    def along(self, axis: int, moments: Ints, states: Ints) -> Floats:
        """Return the energy of every label of one role, on a new last axis, with the other role's label held."""
        held = tuple(states[..., other] for other in self.axes if other != axis)
        rows = moments % len(self.table)
        by_labels = self._by_labels if axis == self.axes[-1] else self._by_labels_transposed
        if self.columns is None:
            return by_labels[rows, *held]
        return self.table[rows[..., None], by_labels[held]]

    def whole(self, moment: int, roles: int) -> Floats:
        """Return one moment's energies with an axis for each of the first `roles` roles, ready to broadcast."""
        table = self.table[moment % len(self.table)]
        if self.columns is not None:
            table = table[self.columns]
        absent_axes = tuple(axis for axis in range(roles) if axis not in self.axes)
        return np.expand_dims(table.transpose(np.argsort(self.axes)), absent_axes)

    @property
    def _by_labels(self) -> np.ndarray:
        """Whichever of `table` and `columns` ends in the roles' axes."""
        return self.table if self.columns is None else self.columns

    @cached_property
    def _by_labels_transposed(self) -> np.ndarray:
        transposed = self._by_labels.swapaxes(-1, -2)
        if self._by_labels.flags.c_contiguous:
            return np.ascontiguousarray(transposed)  # Rows are quicker to gather when they are contiguous.
        return transposed  # A strided view may stand for far more memory than it takes, so it is not copied.


class Landscape:
    """The sum of some factors, over `moments` moments.

    `sizes` gives the number of labels of each role that takes part. Factors that involve any other role are left out.
    """

    def __init__(self, moments: int, sizes: Sequence[int], factors: Sequence[Factor]) -> None:
        self.moments = moments
        self.sizes = tuple(sizes)
        self.unary = [np.zeros((moments, size), np.float32) for size in sizes]
        """For each role, moments by labels: the energy that a label has whatever the other roles' labels are."""
        self._pairwise: list[Factor] = []
        for factor in factors:
            if max(factor.axes) >= len(sizes):
                continue
            if len(factor.axes) == 1:
                self.unary[factor.axes[0]] += factor.table
            else:
                self._pairwise.append(factor)

    def energy(self, moments: Ints, states: Ints) -> Floats:
        """Return the energy of each state. `moments` broadcasts against all but the last axis of `states`."""
        unary = sum(table[moments, states[..., axis]] for axis, table in enumerate(self.unary))
        pairwise = sum(factor.at(moments, states) for factor in self._pairwise)
        return np.add(unary, pairwise)

    def along(self, axis: int, moments: Ints, states: Ints, given: Sequence[int] | None = None) -> Floats:
        """Return the energy of every label of one role, up to a constant, on a new last axis.

        The roles at the axes in `given` keep the labels that they have in `states`, and bonds to any other role are
        ignored. By default every role is given. The result is a new array, which the caller may overwrite.
        """
        total = self.unary[axis][np.broadcast_to(moments, states.shape[:-1])]
        counted_axes = set(range(len(self.sizes))) if given is None else {axis, *given}
        for factor in self._pairwise:
            if axis in factor.axes and counted_axes.issuperset(factor.axes):
                total += factor.along(axis, moments, states)
        return total

    def whole(self, moment: int) -> Floats:
        """Return every configuration's energy at one moment, with an axis for each role."""
        unary = [Factor((role,), table) for role, table in zip(ROLES, self.unary, strict=False)]
        tables = [factor.whole(moment, len(self.sizes)) for factor in [*self._pairwise, *unary]]
        total = np.zeros(self.sizes, np.float32)
        for table in _partial_sums(tables):
            total += table
        return total


def _partial_sums(tables: Sequence[Floats]) -> list[Floats]:
    """Add each table to the first earlier one that it fits into, so that the whole space is swept fewer times."""
    sums: list[Floats] = []
    for table in tables:
        for index, earlier in enumerate(sums):
            if np.broadcast_shapes(earlier.shape, table.shape) == earlier.shape:
                sums[index] = earlier + table
                break
        else:
            sums.append(table)
    return sums
