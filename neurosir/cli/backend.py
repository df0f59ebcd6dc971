"""joblib's Dask backend, for a cluster that may still be growing."""

from joblib._dask import DaskDistributedBackend


class Remote(DaskDistributedBackend):
    def effective_n_jobs(self, n_jobs: int) -> int:
        """At least 2: at 1 joblib would run the tasks here, which may be a login node."""
        return max(2, int(super().effective_n_jobs(n_jobs)))
