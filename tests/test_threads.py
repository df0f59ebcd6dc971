import numpy as np
from joblib import Parallel
from threadpoolctl import threadpool_info, threadpool_limits

from neurosir.threads import one_core_job


def test_a_job_takes_one_core_whatever_its_worker_allows():
    def most_threads(size):
        np.linalg.inv(np.eye(size))
        return max(each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas")

    with threadpool_limits(2):
        assert Parallel(1)([one_core_job(most_threads, 2)]) == [1]
        assert most_threads(2) == 2
