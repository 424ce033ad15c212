"""What every area shares: the result type, p-values, intervals and the parallel map."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
