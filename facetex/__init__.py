"""Rebuild faces from deficient photos: tiny, noisy, turned away or covered."""

import lazy_loader

# The stub lists the public names. Each loads on first use, so `facetex --help` is immediate.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
