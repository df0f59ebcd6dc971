"""The command line."""

import logging
import os

THREAD_SETTINGS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


def main() -> None:
    """Run ``neurosir``."""
    # Set before NumPy loads and starts a thread for every core of the node. --jobs is the parallelism.
    os.environ.update(dict.fromkeys(THREAD_SETTINGS, "1"))
    # Without a writable home matplotlib takes a temporary folder by itself, and complains at length.
    logging.getLogger("matplotlib").setLevel(logging.ERROR)
    from .app import app

    app(prog_name="neurosir")
