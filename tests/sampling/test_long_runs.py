"""Stopping, interruption, checkpoints and clusters."""

import os
import signal
import threading
import time

import joblib
import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning

import neurosir as ns
from neurosir.sampling import chain, checkpoint, convergence, fit, run

from ..exactness.oracle import tiny_design

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
STUDY = ns.simulate.study(ns.Grid((8, 8)), n=60, outcome="ordinal", random_state=0)


def fitted(**settings):
    settings = {"random_state": 1, "verbose": 0, "max_sweeps": 900} | settings
    return ns.SIRClassifier(STUDY.space, **settings).fit(STUDY.X, STUDY.y)


@pytest.fixture
def long(monkeypatch):
    """Fits take short strides, and go through several checks to their cap."""
    monkeypatch.setattr(fit, "STRIDE_WORK", 100 * STUDY.X.size)
    monkeypatch.setattr(convergence, "MIN_ESS", 10**6)


def stop_at(monkeypatch, sweep, error):
    """Once only. A thread that outlives its test must not patch the next one."""
    advance, errors = run.advance, [error]

    def stopping(model, state, sweeps, thin):
        if sweep in sweeps and errors:
            raise errors.pop()
        return advance(model, state, sweeps, thin)

    monkeypatch.setattr(run, "advance", stopping)


def test_a_fit_stops_when_it_has_converged():
    model = fitted(max_sweeps=None)
    assert model.converged_
    assert model.posterior_.n_sweeps < model.prior_.max_sweeps


def test_a_fit_at_its_cap_says_so_and_keeps_a_bounded_number_of_draws(long):
    with pytest.warns(ConvergenceWarning, match="stopped at their cap after 900 sweeps"):
        model = fitted()
    assert not model.converged_
    assert run.MOST_DRAWS / 2 <= model.posterior_.draws["effect"].shape[1] <= run.MOST_DRAWS


def test_ctrl_c_keeps_the_draws_so_far(long, monkeypatch):
    stop_at(monkeypatch, 450, KeyboardInterrupt)
    with pytest.warns(ConvergenceWarning, match="interrupted"):
        model = fitted(n_jobs=2)
    assert model.interrupted_
    assert model.posterior_.n_sweeps == 400
    assert np.isfinite(model.coef_).all()


def test_ctrl_c_before_any_draw_is_passed_on(long, monkeypatch, tmp_path):
    stop_at(monkeypatch, 0, KeyboardInterrupt)
    with pytest.raises(KeyboardInterrupt):
        fitted(checkpoint=tmp_path / "state")
    assert not list(tmp_path.iterdir())


def test_a_checkpoint_without_draws_gives_way_to_another_fit(long, monkeypatch, tmp_path):
    path = tmp_path / "state"
    monkeypatch.setattr(checkpoint, "SECONDS_BETWEEN_WRITES", 0)
    stop_at(monkeypatch, 150, KeyboardInterrupt)
    with pytest.raises(KeyboardInterrupt):
        fitted(checkpoint=path, n_chains=2)
    assert path.exists()
    other = {"n_chains": 3, "max_sweeps": 40}
    np.testing.assert_array_equal(fitted(checkpoint=path, **other).coef_, fitted(**other).coef_)


@pytest.mark.parametrize("sweep", [0, 150, 650])
def test_a_killed_run_resumes_to_the_same_result(long, monkeypatch, tmp_path, sweep):
    path = tmp_path / "state"
    monkeypatch.setattr(checkpoint, "SECONDS_BETWEEN_WRITES", 0)
    stop_at(monkeypatch, sweep, SystemExit)
    with pytest.raises(SystemExit):
        fitted(checkpoint=path, n_chains=2)
    if sweep == 650:  # past the warm-up
        with pytest.raises(ns.InputError, match="other data, settings or seed"):
            fitted(checkpoint=path, n_chains=2, random_state=2)
    if sweep:
        stop_at(monkeypatch, 0, AssertionError("started again"))
    resumed = fitted(checkpoint=path, n_chains=2)
    assert not list(tmp_path.iterdir())
    monkeypatch.setattr(run, "advance", chain.advance)
    np.testing.assert_array_equal(resumed.coef_, fitted(n_chains=2).coef_)


def test_a_run_without_a_seed_resumes_with_the_one_that_it_drew(long, monkeypatch, tmp_path):
    settings = {"checkpoint": tmp_path / "state", "n_chains": 2, "max_sweeps": 400}
    stop_at(monkeypatch, 250, KeyboardInterrupt)
    seed = fitted(random_state=None, **settings).seed_
    stop_at(monkeypatch, 0, AssertionError("started again"))
    assert fitted(random_state=None, **settings).seed_ == seed


def test_a_disk_that_fills_does_not_end_the_run(monkeypatch, tmp_path):
    savez = np.savez

    def until_full(file, **arrays):
        if arrays["sweeps"]:
            raise OSError(28, "No space left on device")
        savez(file, **arrays)

    monkeypatch.setattr(checkpoint, "SECONDS_BETWEEN_WRITES", 0)
    monkeypatch.setattr(np, "savez", until_full)
    with pytest.warns(UserWarning, match="state could not be updated: No space"):
        model = fitted(checkpoint=tmp_path / "state", max_sweeps=40)
    np.testing.assert_array_equal(model.coef_, fitted(max_sweeps=40).coef_)


def test_another_file_in_the_checkpoints_place_is_left_alone(tmp_path):
    (path := tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(ns.InputError, match=r"notes\.txt is damaged, or is not a checkpoint"):
        fitted(checkpoint=path)
    assert path.read_text() == "mine"


def test_a_cluster_gives_the_same_result_although_a_worker_is_killed(long):
    distributed = pytest.importorskip("distributed")
    expected = fitted().coef_
    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**settings) as cluster, distributed.Client(cluster) as client:
        victim, pid = next(iter(client.run(os.getpid).items()))
        killed = threading.Event()

        def kill_when_busy():
            for _ in range(3000):
                if client.processing()[victim]:
                    os.kill(pid, signal.SIGKILL)
                    return killed.set()
                time.sleep(0.02)

        threading.Thread(target=kill_when_busy, daemon=True).start()
        with joblib.parallel_config(backend="dask"):
            found = fitted().coef_
    assert killed.is_set()
    np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize(("people", "cap"), [(6, 60_000), (25_000, 12_000), (60_000, 6000)])
def test_a_small_study_has_a_higher_cap(people, cap):
    assert ns.priors.Forest().sweep_cap(tiny_design("gaussian", people)) == cap


def test_ctrl_c_never_lands_within_a_sweep(monkeypatch):
    sweep, ended = chain.Replica.sweep, []

    def pressed(*arguments, **options):
        signal.raise_signal(signal.SIGINT)
        ended.append(sweep(*arguments, **options))

    monkeypatch.setattr(chain.Replica, "sweep", pressed)
    with pytest.raises(KeyboardInterrupt):
        fitted()
    assert len(ended) == 3  # one for each member
