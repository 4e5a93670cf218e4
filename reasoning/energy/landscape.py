"""The energy of every configuration of many moments, as a sum of small tables. Solvers see nothing else."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from grounding.evidence import Role
from kgtool_support.arrays import Floats, Ints

ROLES: tuple[Role, ...] = ("action", "object", "second_object")
ACTION, OBJECT, SECOND = range(3)
"""A *state* is an array whose last axis holds a label's number for each role, in this order."""


@dataclass(frozen=True, eq=False)
class Factor:
    """Energies over the labels of one or two roles.

    `table` has an axis for moments (of length 1 if all are alike), then one for each role. If `columns` is given, it
    has the roles' axes instead, and says which column of `table` each pair of labels takes.
    """

    roles: tuple[Role, ...]
    table: Floats
    columns: Ints | None = None

    @cached_property
    def axes(self) -> list[int]:
        return [ROLES.index(role) for role in self.roles]

    def at(self, moments: Ints, states: Ints) -> Floats:
        labels = tuple(states[..., axis] for axis in self.axes)
        return self.table[moments % len(self.table), *(labels if self.columns is None else [self.columns[labels]])]

    def along(self, axis: int, moments: Ints, states: Ints) -> Floats:
        """The energies for every label of one role, on a new last axis, with the other role's label held."""
        others = tuple(states[..., other] for other in self.axes if other != axis)
        turned = self._turned if self.axes[-1] != axis else self.table if self.columns is None else self.columns
        if self.columns is None:
            return turned[moments % len(self.table), *others]
        return self.table[moments[..., None] % len(self.table), turned[others]]

    def whole(self, moment: int, roles: int) -> Floats:
        """One moment's table, shaped to broadcast over all roles."""
        table = self.table[moment % len(self.table)]
        table = table if self.columns is None else table[self.columns]
        return np.expand_dims(table.transpose(np.argsort(self.axes)), tuple(set(range(roles)) - set(self.axes)))

    @cached_property
    def _turned(self) -> np.ndarray:
        whole = self.table if self.columns is None else self.columns
        turned = whole.swapaxes(-1, -2)
        return np.ascontiguousarray(turned) if whole.flags.c_contiguous else turned  # A strided table stays small.


class Landscape:
    """`sizes` is the number of labels of each role that takes part; factors of other roles are left out."""

    def __init__(self, moments: int, sizes: Sequence[int], factors: Sequence[Factor]) -> None:
        self.moments, self.sizes = moments, tuple(sizes)
        self.own = [np.zeros((moments, size), np.float32) for size in sizes]
        """For each role, the energy that its label has whatever the others are."""
        self._joint = []
        for factor in factors:
            if max(factor.axes) >= len(sizes):
                continue
            if len(factor.axes) == 1:
                self.own[factor.axes[0]] += factor.table
            else:
                self._joint.append(factor)

    def energy(self, moments: Ints, states: Ints) -> Floats:
        own = sum(table[moments, states[..., axis]] for axis, table in enumerate(self.own))
        return own + sum(factor.at(moments, states) for factor in self._joint)  # type: ignore[return-value]

    def along(self, axis: int, moments: Ints, states: Ints, given: Sequence[int] | None = None) -> Floats:
        """The energy of each label of one role, up to a constant, with the `given` roles (by default, all) held."""
        total = self.own[axis][np.broadcast_to(moments, states.shape[:-1])]
        for factor in self._joint:
            if axis in factor.axes and (given is None or set(factor.axes) <= {axis, *given}):
                total += factor.along(axis, moments, states)
        return total

    def whole(self, moment: int) -> Floats:
        """Every configuration's energy at one moment, with an axis for each role."""
        roles = len(self.sizes)
        parts = [Factor((role,), table).whole(moment, roles) for role, table in zip(ROLES, self.own, strict=False)]
        total = np.zeros(self.sizes, np.float32)
        by_shape: dict[tuple[int, ...], Floats] = {}
        for part in [*(factor.whole(moment, roles) for factor in self._joint), *parts]:
            # Small tables are added to each other first, so that the whole space is swept as few times as can be.
            shape = next((shape for shape in by_shape if np.broadcast_shapes(shape, part.shape) == shape), part.shape)
            by_shape[shape] = by_shape.get(shape, 0) + part
        for part in by_shape.values():
            total += part
        return total
