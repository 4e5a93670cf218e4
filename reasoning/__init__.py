"""Pattern theory: generators, bonds, configurations, energy, annealing and the timeline."""

from typing import TYPE_CHECKING

from kg.lazy import lazy_getattr

if TYPE_CHECKING:
    from reasoning.bonds import BondType
    from reasoning.configuration import Bond, Configuration, Generator
    from reasoning.landscape import Factor, Landscape
    from reasoning.reasoner import Reasoner
    from reasoning.solvers import Annealer, Move
    from reasoning.timeline import Segment, Timeline

_HOMES = {
    "bonds": ["BondType"],
    "configuration": ["Bond", "Configuration", "Generator"],
    "landscape": ["Factor", "Landscape"],
    "reasoner": ["Reasoner"],
    "solvers": ["Annealer", "Move"],
    "timeline": ["Segment", "Timeline"],
}
__all__ = [name for names in _HOMES.values() for name in names]
__getattr__ = lazy_getattr(__name__, _HOMES)
