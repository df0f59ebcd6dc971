"""``python -m neurosir.cli``."""

from . import main

main()
