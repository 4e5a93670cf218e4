"""Pattern theory: generators, bonds, configurations, energy, annealing and the timeline."""

from typing import TYPE_CHECKING

from kgtool_support.lazy import lazy_getattr

if TYPE_CHECKING:
    from reasoning.configuration import Bond, Configuration, Generator
    from reasoning.energy.bonds import BondType
    from reasoning.energy.landscape import Factor, Landscape
    from reasoning.reasoner import Reasoner
    from reasoning.search.annealing import Annealer, Move
    from reasoning.timeline import Segment, Timeline

_HOMES = {
    "energy.bonds": ["BondType"],
    "configuration": ["Bond", "Configuration", "Generator"],
    "energy.landscape": ["Factor", "Landscape"],
    "reasoner": ["Reasoner"],
    "search.annealing": ["Annealer", "Move"],
    "timeline": ["Segment", "Timeline"],
}
__all__ = [name for names in _HOMES.values() for name in names]
__getattr__ = lazy_getattr(__name__, _HOMES)
