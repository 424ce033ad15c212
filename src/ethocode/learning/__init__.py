"""Training designs, what models of conditioning learn from them, and their fit to animals."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
