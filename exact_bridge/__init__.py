"""ExACT: event readers, adaptive frames, CRUE and its training; a second front end."""

from typing import TYPE_CHECKING

from kg.lazy import lazy_getattr

if TYPE_CHECKING:
    from exact_bridge.front_end import EventFrontEnd
    from exact_bridge.model import EventModel
    from exact_bridge.reading import open_events
    from exact_bridge.simulation import simulate
    from exact_bridge.training import train

_HOMES = {
    "front_end": ["EventFrontEnd"],
    "model": ["EventModel"],
    "reading": ["open_events"],
    "simulation": ["simulate"],
    "training": ["train"],
}
__all__ = [name for names in _HOMES.values() for name in names]
__getattr__ = lazy_getattr(__name__, _HOMES)
