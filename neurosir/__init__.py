"""Bayesian scalar-on-image regression on brain surfaces and volumes."""

import lazy_loader

# The public names are listed in __init__.pyi and load on first use, so the command line starts fast.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__version__ = "0.4.6"
