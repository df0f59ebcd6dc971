import threading
import time
from concurrent.futures import CancelledError
from dataclasses import replace
from functools import partial

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Ridge
from sklearn.metrics import log_loss

import neurosir as ns
from neurosir.cohort import as_images
from neurosir.kernels.interrupts import Errand, interruptible
from neurosir.validation import baselines, run
from neurosir.validation.result import TABLES
from neurosir.validation.task import Task
from tests.validation.standin import SPACE, QuickClassifier, QuickRegressor, diagnoses, study

QUICK = {"folds": 3, "repeats": 1, "random_state": 0, "verbose": 0}
CLASSIFIER = QuickClassifier(levels=("CN", "AD"))
SAMPLER = ns.SIRClassifier(levels=("CN", "AD"), max_sweeps=40, n_chains=2)


@pytest.fixture(scope="module")
def binary():
    cohort, score = study()
    return ns.validate(CLASSIFIER, cohort, diagnoses(score), **QUICK | {"repeats": 2})


def verdicts(found):
    rows = found.differences[found.differences["metric"] == found.main_metric]
    return dict(zip(rows["baseline"], rows["verdict"], strict=True))


def value(found, model, metric):
    return found.scores.set_index(["model", "metric"])["value"][model, metric]


def test_scores_are_those_of_the_saved_predictions(binary):
    assert binary.levels == ("CN", "AD")
    assert (binary.folds, binary.repeats) == (3, 2)
    assert not binary.predictions.duplicated(["who", "repeat", "model"]).any()
    assert len(binary.predictions) == 90 * 2 * 4
    for model, rows in binary.predictions.groupby("model"):
        assert value(binary, model, "log_loss") == pytest.approx(
            log_loss(rows["observed"] == "AD", rows["p[AD]"])
        )
    observed, probabilities = binary.held_out(2)
    assert list(observed) == list(diagnoses(study()[1]))
    assert np.mean((probabilities["neurosir"][:, 1] > 0.5) == (observed == "AD")) > 0.7


def test_calibration_table_averages_to_the_share_of_cases(binary):
    for _, bins in binary.calibration.groupby("model"):
        assert bins["count"].sum() == 90
        assert np.average(bins["observed"], weights=bins["count"]) == pytest.approx(np.mean(study()[1] > 0))


def test_signal_is_a_gain_and_noise_is_not(binary):
    assert verdicts(binary)["covariates"] == verdicts(binary)["covariates + mean"] == "gain"
    assert "a gain over the covariates alone" in binary.summary()
    cohort, score = study()
    shuffled = ns.validate(CLASSIFIER, cohort, diagnoses(np.roll(score, 7)), **QUICK)
    assert "gain" not in verdicts(shuffled).values()


def test_a_model_that_ignores_a_strong_covariate_is_worse():
    cohort, _ = study()
    age = cohort.covariates["age"].to_numpy()
    found = ns.validate(QuickRegressor(), cohort, age + np.sin(np.arange(90)), **QUICK)
    assert set(verdicts(found).values()) == {"worse"}
    assert value(found, "ridge", "r2") > 0.98


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_ordinal_levels_and_counts_through_the_sampler():
    cohort, score = study()
    levels = ("CN", "MCI", "AD")
    model = ns.SIRClassifier(levels=levels, max_sweeps=60, n_chains=2)
    found = ns.validate(model, cohort, np.take(levels, np.digitize(score, [-1, 1])), **QUICK)
    assert list(found.predictions.columns[-3:]) == ["p[CN]", "p[MCI]", "p[AD]"]
    assert min(value(found, "neurosir", "auc"), value(found, "ridge", "auc")) > 0.85
    counts = np.random.default_rng(0).poisson(np.exp(2 + score / 4))
    model = ns.SIRRegressor(family="negative-binomial", max_sweeps=60, n_chains=2)
    found = ns.validate(model, cohort, counts, **QUICK)
    assert min(value(found, "neurosir", "r2"), value(found, "ridge", "r2")) > 0.4
    assert (found.predictions["predicted"] > 0).all()


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_one_result_whatever_the_jobs_and_the_order_of_visits():
    cohort, score = study(48, ids=np.arange(48) // 2, repeated=True)
    y, order = diagnoses(score), np.random.default_rng(1).permutation(48)
    first = ns.validate(SAMPLER, cohort, y, **QUICK)
    second = ns.validate(SAMPLER, cohort[order], y[order], n_jobs=2, **QUICK)
    pd.testing.assert_frame_equal(first.scores, second.scores, check_exact=True)
    np.testing.assert_array_equal(first.held_out()[1]["neurosir"][order], second.held_out()[1]["neurosir"])
    assert not hasattr(SAMPLER, "posterior_")


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_dask_gives_the_same_result():
    distributed = pytest.importorskip("distributed")
    cohort, score = study(30)
    arguments = (SAMPLER, cohort, diagnoses(score))
    options = {"processes": False, "n_workers": 1, "protocol": "tcp", "host": "127.0.0.1"}
    options["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(dashboard_address=None, **options) as cluster, distributed.Client(cluster):
        with joblib.parallel_config(backend="dask"):
            found = ns.validate(*arguments, **QUICK)
        assert cluster.workers[0].state.executed_count == len(found.fits)  # no fold sent out its chains
    pd.testing.assert_frame_equal(found.scores, ns.validate(*arguments, **QUICK).scores)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_held_out_person_teaches_the_fold_nothing():
    cohort, score = study(45)
    model = ns.SIRRegressor(n_superpixels=8, max_sweeps=20, n_chains=1)
    task = Task.of(model, cohort, score, None, None, None, 3)
    fold = task.folds(3, 1, 0)[0]
    images, covariates, y = np.asarray(cohort), cohort.covariates.copy(), score.copy()
    images[fold.test[0]], covariates.iloc[fold.test[0]], y[fold.test] = 50, 300, 1000
    changed = Task.of(model, ns.Cohort(images, covariates, space=SPACE), y, None, None, None, 3)
    before, after = (
        run._predict_fold({"neurosir": model}, each, fold, 0, Errand())[0] for each in (task, changed)
    )
    assert set(before) == {"neurosir", *baselines.BASELINES}
    for name in before:
        np.testing.assert_allclose(before[name][1:], after[name][1:], atol=1e-8)


def test_repeated_visits_do_not_leak():
    cohort, _ = study(30)
    rows = np.repeat(np.arange(30), 3)
    visits = ns.Cohort(np.asarray(cohort)[rows], space=SPACE, ids=rows, repeated=True)
    found = ns.validate(QuickRegressor(), visits, np.random.default_rng(5).normal(size=30)[rows], **QUICK)
    assert (found.grouped_by, found.n_groups) == ("person", 30)
    assert found.predictions.groupby("who")["fold"].nunique().max() == 1
    assert value(found, "ridge", "r2") < 0.3


def test_a_copy_under_another_id_is_held_out_with_its_original():
    rng = np.random.default_rng(0)
    X, y = np.tile(rng.standard_normal((20, SPACE.size)), (2, 1)), np.tile(rng.standard_normal(20), 2)
    found = ns.validate(QuickRegressor(SPACE), X, y, **QUICK)
    assert (found.grouped_by, found.n_groups) == ("person", 20)
    assert value(found, "ridge", "r2") < 0.1
    assert ns.validate(QuickRegressor(SPACE), 1.0 * (X > 2), y, **QUICK).grouped_by is None


def test_few_sites_are_each_held_out_once():
    cohort, score = study()
    cohort = ns.Cohort(cohort, cohort.table, site="clinic", outcome=diagnoses(score))
    found = ns.validate(CLASSIFIER, cohort, groups="site", **QUICK | {"folds": 8, "repeats": 3})
    assert (found.folds, found.repeats, found.grouped_by) == (6, 1, "clinic")
    assert set((found.predictions["row"] % 6).groupby(found.predictions["fold"]).nunique()) == {1}
    assert "only 6 independent groups" in found.summary()


def test_the_summary_says_when_a_few_groups_hold_most_people(tmp_path):
    cohort, score = study()
    rows = np.arange(len(score))
    found = ns.validate(
        QuickRegressor(SPACE), cohort, score, groups=np.where(rows < 10, rows, 10 + rows % 2), **QUICK
    )
    found.write(tmp_path / "found")
    assert (
        "the 12 groups differ in size, and count as only about 3" in found.read(tmp_path / "found").summary()
    )


def test_folds_on_other_threads_stop_with_the_validation(monkeypatch):
    began, ended = threading.Event(), threading.Event()
    first = threading.Lock()

    def fit_fold(*args):
        if first.acquire(blocking=False):
            began.wait(30)
            raise KeyboardInterrupt
        try:
            for _ in interruptible(range(3000)):
                began.set()
                time.sleep(0.01)
        except CancelledError:
            ended.set()
            raise

    monkeypatch.setattr(run, "fit_fold", fit_fold)
    with pytest.raises(KeyboardInterrupt):
        ns.validate(QuickRegressor(SPACE), *study(), n_jobs=2, **QUICK)
    assert ended.wait(30)


def test_matched_pairs_alone_give_an_auc_of_a_half():
    cohort, _ = study()
    pairs = ns.Cohort(
        np.asarray(cohort), pd.DataFrame({"pair": np.arange(90) // 2}), space=SPACE, site="pair"
    )
    found = ns.validate(CLASSIFIER, pairs, np.resize(["CN", "AD"], 90), **QUICK)
    assert set(found.predictions.groupby(found.predictions["row"] // 2)["fold"].nunique()) == {1}
    assert value(found, "covariates", "auc") == 0.5


def test_folds_that_did_not_converge_are_counted():
    cohort, score = study(31)
    with pytest.warns(ConvergenceWarning, match="2 of 3 fits stopped before they converged"):
        found = ns.validate(QuickRegressor(max_sweeps=10), cohort, score, **QUICK)
    assert not found.converged
    assert "2 of 3 fits" in found.summary()


def test_an_interrupted_fold_is_not_scored():
    class Interrupted(QuickRegressor):
        def fit(self, X, y):
            super().fit(X, y).interrupted_ = True
            return self

    with pytest.raises(KeyboardInterrupt):
        ns.validate(Interrupted(), *study(), **QUICK)


def test_progress_goes_to_standard_error(capsys):
    ns.validate(QuickRegressor(), *study(30), **QUICK | {"verbose": 1})
    shown = capsys.readouterr()
    assert "3/3" in shown.err
    assert not shown.out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"y": ["AD"] * 2 + ["CN"] * 88}, "The level AD has 2 people, too few for 3 folds"),
        ({"y": ["AD", *["CN"] * 5] * 15, "groups": "Clinic"}, "leaves nobody with AD to train on"),
        ({"y": ["AD"] * 89}, "90 images, but the outcome has 89"),
        ({"groups": "scanner"}, "no column 'scanner'"),
        ({"groups": [1, 2]}, "90 images, but groups has the shape"),
        ({"groups": [None, *range(89)]}, "missing for 000"),
        ({"groups": ["A"] * 90}, "A for everyone"),
        ({"folds": 1}, "folds must be a whole number from 2"),
        ({"repeats": 0.5}, "repeats must be a whole number from 1"),
        ({"model": Ridge()}, "SIRClassifier or SIRRegressor, but got Ridge"),
    ],
)
def test_bad_input_names_the_cause(options, message):
    cohort, score = study()
    with pytest.raises(ns.InputError, match=message):
        ns.validate(**{"model": CLASSIFIER, "X": cohort, "y": diagnoses(score)} | QUICK | options)


@pytest.mark.parametrize("levels", [("-", "+"), ("NA", "001"), (1.0, 2.0), (False, True), None])
def test_files_hold_the_whole_result(tmp_path, levels):
    cohort, score = study(30, ids=["=A1", "NA", "007", *range(27)])
    cohort = ns.Cohort(cohort.images)
    y = np.take(levels, score > 0) if levels else score
    found = ns.validate(QuickClassifier(levels=levels) if levels else QuickRegressor(), cohort, y, **QUICK)
    found.write(tmp_path)
    read = ns.Validation.read(tmp_path)
    for name in TABLES:
        pd.testing.assert_frame_equal(getattr(read, name), getattr(found, name), rtol=1e-10)
    assert (read.levels, read.summary()) == (levels, found.summary())
    assert "\n'=A1\t" in (tmp_path / "predictions.tsv").read_text()


def test_files_are_not_replaced_unasked_and_damage_is_named(binary, tmp_path):
    binary.write(tmp_path)
    with pytest.raises(ns.InputError, match="already exists"):
        binary.write(tmp_path)
    replace(binary, seed=9).write(tmp_path, overwrite=True)
    assert ns.Validation.read(tmp_path).seed == 9
    (tmp_path / "scores.tsv").write_text("model\tmetric\n")
    with pytest.raises(ns.InputError, match=r"scores\.tsv"):
        ns.Validation.read(tmp_path)


def test_a_gain_never_shows_a_limit_rounded_to_zero(binary):
    narrow = binary.differences.assign(difference=-0.12, low=-0.24, high=-0.002, verdict="gain")
    assert "-0.120 (-0.240 to -0.002)" in replace(binary, differences=narrow).summary()


def test_groups_in_another_order_than_the_outcome_are_refused():
    cohort, score = study()
    y = pd.Series(np.asarray(score), [f"sub-{i}" for i in range(len(score))])
    sites = pd.Series(np.arange(len(y)) % 3, y.index)
    with pytest.raises(ns.InputError, match="groups have labels of the outcome, but in another order"):
        ns.validate(QuickRegressor(SPACE), np.asarray(cohort), y, groups=sites[::-1], **QUICK)


@pytest.mark.filterwarnings("ignore")
def test_a_fold_may_lose_the_only_person_in_whom_a_side_varies():
    space, rng = ns.Joined({"L": ns.Grid((4, 4)), "R": ns.Grid((4, 4))}), np.random.default_rng(0)
    X = rng.normal(size=(30, 32))
    X[1:, 16:] = 0
    model, y = ns.SIRRegressor(space, max_sweeps=40, n_chains=2), X[:, :8].sum(axis=1) + rng.normal(size=30)
    assert value(ns.validate(model, X, y, **QUICK), "neurosir", "r2") > 0.3
    with pytest.warns(UserWarning, match="hemi-R varies in this subset"):
        fold = model.fit(ns.Cohort(as_images(X, space))[1:], y[1:])
    assert set(fold.regions()["side"]) == set(fold.effects_by("patch")["side"]) == {"L"}
    for job in model.fit, partial(ns.validate, model):
        with pytest.raises(ns.InputError, match="No element of hemi-R"):
            job(X[1:], y[1:])
