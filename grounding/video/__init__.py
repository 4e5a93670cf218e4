"""Reading videos and images. Start at `footage.py`."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submod_attrs={"footage": ["open_footage"]})
