"""Read the stimulus out of a population, and say how much of its information that recovers."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
