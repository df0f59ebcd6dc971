import socket
import time
from concurrent.futures import CancelledError

import joblib
import numpy as np
import pytest

import neurosir as ns
from neurosir.cli import resources
from neurosir.cli.options import Running


@pytest.mark.parametrize(
    ("slurm", "asked", "expected"),
    [("", None, 8), ("3", None, 3), ("64", None, 8), ("3", 2, 2), ("3", 16, 3)],
)
def test_no_more_cores_than_were_given(monkeypatch, slurm, asked, expected):
    monkeypatch.setattr(resources.joblib, "cpu_count", lambda: 8)
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", slurm)
    with resources.workers(Running(out="out", jobs=asked), print) as n_jobs:
        assert n_jobs == expected


def test_a_silent_scheduler_is_an_error(study, monkeypatch, unsampled):
    pytest.importorskip("distributed")
    monkeypatch.setattr(resources, "CONNECT_SECONDS", 0.2)
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unanswered.getsockname()[1]}"
        result = study.fit("--scheduler", address)
    assert result.exit_code == 1
    assert f"No Dask scheduler answers at {address}" in result.stderr


@pytest.fixture
def cluster():
    """One thread, at which joblib by itself would keep the work."""
    distributed = pytest.importorskip("distributed")
    settings = {"n_workers": 1, "threads_per_worker": 1, "processes": False, "dashboard_address": None}
    with distributed.LocalCluster(protocol="tcp", host="127.0.0.1", **settings) as cluster:
        yield cluster


def test_a_cluster_gives_the_result_of_one_machine(study, undrawn, cluster):
    study.fit("--out", "local")
    result = study.fit("--scheduler", cluster.scheduler_address, "--jobs", 2)
    assert cluster.scheduler.n_tasks > 0
    assert "1 worker(s)" in result.stdout
    np.testing.assert_array_equal(ns.load("out/model.nc").effect_, ns.load("local/model.nc").effect_)


def test_a_cluster_with_another_version_is_refused(study, monkeypatch, unsampled, cluster):
    monkeypatch.setattr(resources, "__version__", "99")
    result = study.fit("--scheduler", cluster.scheduler_address)
    assert result.exit_code == 1
    assert "needs neurosir 99, but the worker at" in result.stderr
    assert f"has {ns.__version__}." in result.stderr


def test_a_lost_cluster_is_named(cluster):
    running = Running(out="out", scheduler=cluster.scheduler_address)
    with (
        pytest.raises(ns.InputError, match="did not finish the fit: gone"),
        resources.workers(running, print),
    ):
        raise CancelledError("gone")


def test_a_cluster_that_loses_its_last_worker_is_not_awaited_for_ever(cluster, monkeypatch, capsys):
    monkeypatch.setattr(resources, "WATCH_SECONDS", 0.05)
    monkeypatch.setattr(resources, "WORKER_SECONDS", 0.2)
    running = Running(out="out", scheduler=cluster.scheduler_address)
    with pytest.raises(ns.InputError, match="did not finish"), resources.workers(running, print):
        cluster.scale(0)
        while cluster.scheduler.workers:
            time.sleep(0.02)
        joblib.Parallel(2)(joblib.delayed(abs)(k) for k in range(2))
    assert capsys.readouterr().err.count("No worker of") == 1
