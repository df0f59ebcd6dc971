"""The command line."""

import logging
import os
import threading

THREAD_SETTINGS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


def main() -> None:
    """Run ``neurosir``."""
    # Set before NumPy loads and starts a thread for every core of the node. --jobs is the parallelism.
    os.environ.update(dict.fromkeys(THREAD_SETTINGS, "1"))
    # Without a writable home matplotlib takes a temporary folder by itself, and complains at length.
    logging.getLogger("matplotlib").setLevel(logging.ERROR)
    from .app import app
    from .command import INTERRUPTED

    try:
        app(prog_name="neurosir")
    except SystemExit as end:
        if end.code == INTERRUPTED and any(not thread.daemon for thread in threading.enumerate()[1:]):
            os._exit(INTERRUPTED)  # Python would wait for abandoned folds, or for the compiler
        raise
