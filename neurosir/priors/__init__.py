"""Priors on the effect map. Pass one as `prior=`, or its name for the default settings."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
