"""ExACT: event readers, adaptive frames, CRUE and its training; a second front end."""

from typing import TYPE_CHECKING

from kgtool_support.lazy import lazy_getattr

if TYPE_CHECKING:
    from exact_bridge.files.reading import open_events
    from exact_bridge.front_end import EventFrontEnd
    from exact_bridge.model.network import EventModel
    from exact_bridge.model.training import train
    from exact_bridge.simulation import simulate

_HOMES = {
    "front_end": ["EventFrontEnd"],
    "model.network": ["EventModel"],
    "files.reading": ["open_events"],
    "simulation": ["simulate"],
    "model.training": ["train"],
}
__all__ = [name for names in _HOMES.values() for name in names]
__getattr__ = lazy_getattr(__name__, _HOMES)
