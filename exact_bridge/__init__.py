"""ExACT, the front end for event cameras: readers, adaptive frames, the network and its training.

`__init__.pyi` lists the public names. Each is imported when it is first used, which keeps quick commands quick.
"""

import lazy_loader

from kgtool_support.threads import shorten_spinning

shorten_spinning()
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
