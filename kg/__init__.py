"""Knowledge: terms, ConceptNet and Numberbatch, graph stores, ego graphs and affordances.

`__init__.pyi` lists the public names. Each is imported when it is first used, which keeps quick commands quick.
"""

import lazy_loader

from kgtool_support.errors import KgtoolError as KgtoolError

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
