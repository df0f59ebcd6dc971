"""Files to arrays and back, one module per format."""

import lazy_loader

# The names are listed in __init__.pyi and load on first use, so reading an image does not import pandas.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
