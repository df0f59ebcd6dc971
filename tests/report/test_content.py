from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import neurosir as ns
from neurosir.estimators import classifier, regressor
from neurosir.report import methods, people, text
from neurosir.report.facts import Facts
from neurosir.report.figures import draw_figures
from neurosir.report.findings import finding, warnings
from neurosir.report.page import _check_validation, render
from neurosir.report.references import REFERENCES
from neurosir.report.subject import Subject
from neurosir.report.training import Training
from tests.report.conftest import fitted


@pytest.fixture(scope="module")
def study():
    rng = np.random.default_rng(1)
    X = rng.normal(size=(60, 36))
    y = pd.Series(X[:, :6].sum(axis=1) + rng.normal(0, 0.3, 60), name="memory")
    return fitted(ns.SIRRegressor(ns.Grid((6, 6)), random_state=0), X, y, max_sweeps=120), X, y


def with_effects(model, draw):
    """The model with other draws of its effects."""
    other, draws = fitted_copy(model), dict(model.posterior_.draws)
    draws["effect"] = draw(np.random.default_rng(0), draws["effect"].shape).astype(np.float32)
    other.posterior_ = replace(model.posterior_, draws=draws)
    return other


def fitted_copy(model):
    other = type(model)()
    vars(other).update(vars(model))
    return other


def test_a_finding_names_its_direction_and_its_limits(study):
    model, X, y = study
    subject = Subject(model, Facts.gather(Training.read(model, X, y)))
    assert "higher values point to higher memory" in finding(subject).regions[0]
    page = render(subject, {})
    assert "not a map of atrophy" in page
    assert "has not been measured" in page
    assert "Nobody was left out" not in page  # an array does not say
    assert "<script" not in page


def test_a_null_result_is_said_in_words(study):
    def noise(rng, shape):
        half = rng.normal(size=shape[1:])
        return np.stack([half, -half])

    found = finding(Subject(with_effects(study[0], noise)))
    assert "no part of the image, at any scale" in found.lead
    assert "does not show that there is no effect" in found.paragraphs[1]


def test_without_a_sure_cell_the_coarser_scales_speak(study):
    def shared(rng, shape):
        noise = rng.normal(size=shape)
        return 0.2 + noise - noise.mean(axis=-1, keepdims=True)

    model = with_effects(study[0], shared)
    first, second, *_ = finding(Subject(model)).paragraphs
    assert first.startswith("No single cell reaches")
    assert "the whole image (higher values point to higher memory; PIP > 0.99)" in second
    headings = [each.get_text() for each in ns.plotting.plot_fit(model).texts]
    assert "Regions whose summed effect has a sure sign" in headings


def test_doubts_come_first(study):
    model = fitted_copy(study[0])
    model.interrupted_ = True
    subject = Subject(model, Facts(n_people=30))
    assert [heading for heading, _ in warnings(subject)] == [
        "The fit was interrupted.",
        "Some people have several rows.",
    ]
    page = render(subject, {})
    assert page.index("was interrupted") < page.index('id="finding"')
    assert "Provisional." in page
    assert "NOT met" in page


def test_the_methods_have_the_real_settings_and_cite_what_they_list(study):
    model = study[0]
    page = render(Subject(model), {})
    assert f"2 Markov chains for {model.posterior_.n_sweeps} sweeps (seed 0)" in page
    assert "36 cells were modelled at full resolution" in page
    assert f"numpy {np.__version__}" in page
    assert "Wilson DB (1996)" in page
    assert "Achanta" not in page
    shares = [(model.posterior_.draws["member"] == k).mean() for k in range(3)]
    assert f"{shares[0]:.0%} of the draws had those regions" in page
    assert f"{shares[1]:.0%} of the draws had a sum of ellipsoidal foci" in page
    assert f"{shares[2]:.0%} of the draws had a sum of flat zones" in page


def test_every_prior_and_family_is_described():
    assert set(methods.PRIORS) == set(ns.priors.PRIORS)
    assert set(methods.FAMILIES) == {*regressor.FAMILIES, *classifier.FAMILIES}
    for description, groups in methods.PRIORS.values():
        assert description.count("{}") == len(groups)
        assert {key for group in groups for key in group} <= set(REFERENCES)
    assert {key for _, keys in methods.FAMILIES.values() for key in keys} <= set(REFERENCES)


def test_reasons_hold_no_id_or_path():
    cohort = ns.Cohort(np.zeros((3, 2)))
    reasons = [
        "no file /data/sub-1.gii",
        "an empty cell where /data/{scan} needs one",
    ]
    cohort.exclusions = pd.DataFrame({"kind": "person", "who": ["sub-1", "sub-2"], "reason": reasons})
    assert people.reasons(cohort) == {"an image file is missing": 2}


def test_the_first_table():
    covariates = pd.DataFrame({"age": [60.0, 70, 80, 84], "sex": pd.Categorical(list("FMFF"))})
    assert people.characteristics(pd.Series(["CN", "CN", "AD", "AD"]), covariates, ["CN", "AD"]) == [
        ["", "All", "CN", "AD"],
        ["n", "4", "2", "2"],
        ["age, mean (SD)", "74 (11)", "65.0 (7.1)", "82.0 (2.8)"],
        ["sex F, n (%)", "3 (75%)", "1 (50%)", "2 (100%)"],
        ["sex M, n (%)", "1 (25%)", "1 (50%)", "0 (0%)"],
    ]


def test_numbers():
    assert [text.probability(x) for x in (0.9499, 0.95, 1)] == ["0.94", "0.95", "> 0.99"]
    assert text.span(-0.123, -0.456, 0.2) == "−0.12 (−0.46 to 0.20)"
    assert text.span(-0.12, -0.24, -0.002) == "−0.120 (−0.240 to −0.002)"
    assert [text.number(x) for x in (0, 1159.2, 96.14, 2e-7)] == ["0", "1,159", "96.1", "2.00e−07"]


@pytest.mark.filterwarnings("ignore:The image is far outside")
def test_a_far_out_person_is_counted_and_named_only_on_request(study):
    model, X, y = study[0], study[1].copy(), study[2].copy()
    X[7, :6], y[9] = 30, y.mean() + 8 * y.std()
    training = Training.read(model, ns.Cohort(X, ids=[f"s{k}x" for k in range(60)], outcome=y))
    assert training.outliers["who"].tolist() == ["s7x", "s9x"]
    page = render(Subject(model, Facts.gather(training)), {})
    assert page.index("This concerns 1 image and 1 outcome") < page.index('id="finding"')
    assert "s7x" not in page
    assert not Facts.gather(Training.read(*study)).far_out


def test_facts_survive_a_file_and_damage_is_named(study, tmp_path):
    facts, path = Facts.gather(Training.read(*study)), tmp_path / "facts.npz"
    facts.write(path)
    back = Facts.read(path)
    np.testing.assert_array_equal(back.association, facts.association)
    assert (back.characteristics, back.check) == (facts.characteristics, facts.check)
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(ns.InputError, match=r"facts\.npz is missing or damaged"):
        Facts.read(path)


def test_write_report_refuses_and_leaves_nothing(study, tmp_path):
    model, X, y = study
    with pytest.raises(ns.InputError, match="fitted to 60 people"):
        ns.write_report(model, tmp_path / "a.html", X[:20], y[:20])
    assert not list(tmp_path.iterdir())
    (tmp_path / "a.html").write_text("mine")
    with pytest.raises(ns.InputError, match="already exists"):
        ns.write_report(model, tmp_path / "a.html")


def test_a_simulated_study_says_so(hostile_page):
    page = hostile_page.read_text("utf-8")
    assert "This study is simulated" in page
    assert "in 40 simulated people" in page


def test_elements_that_were_left_out_have_a_reason():
    values = np.random.default_rng(0).normal(size=(20, 12))
    values[:, 9:] = 0
    space = ns.Grid((3, 4), included=(np.arange(12) >= 2).reshape(3, 4))
    subject = Subject(fitted(ns.SIRRegressor(space), values, values[:, 4]))
    page = render(subject, draw_figures(subject))
    assert "2 lie outside the area to be modelled." in page
    assert "3 have missing values or are the same in everyone." in page


def test_the_methods_say_how_the_fit_itself_treated_sites(study):
    _, X, y = study
    model = fitted(
        ns.SIRRegressor(ns.Grid((6, 6))), X, y, pd.DataFrame({"clinic": np.arange(60) % 3}), "clinic"
    )
    assert "within each clinic (Mundlak, 1978)" in render(Subject(model, Facts()), {})
    model.posterior_ = replace(model.posterior_, within_sites=False)
    page = render(Subject(model, Facts()), {})
    assert "clinic were shrunken together" in page and "Mundlak" not in page


@pytest.mark.parametrize("other", [{"levels": ("CN", "AD")}, {"covariates": ("age",)}], ids=str)
def test_the_validation_of_another_model_is_refused(study, tmp_path, other):
    own = {"scores": pd.DataFrame({"model": []}), "levels": None, "covariates": (), "outcome": "memory"}
    with pytest.raises(ns.InputError, match=f"another model. Its {next(iter(other))}"):
        ns.write_report(study[0], tmp_path / "page.html", validation=SimpleNamespace(**own | other))


def test_a_validation_under_another_name_gets_a_warning(study):
    other = SimpleNamespace(scores=pd.DataFrame({"model": []}), levels=None, covariates=(), outcome="fluency")
    with pytest.warns(UserWarning, match="is of fluency, but the fit is of memory"):
        _check_validation(study[0], other)
