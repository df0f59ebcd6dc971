"""A methods paragraph with the settings that the fit really had."""

import re
from typing import Any

from ..sampling.convergence import MAX_RHAT, MIN_ESS, UNIT_SHARE
from .findings import baseline_names
from .references import Citations
from .subject import FALSE_SIGN_RATE, Subject
from .text import counted, joined

_POTTS = (
    "a {} random partition prior{{}}, under which the units of a cluster share one coefficient with a "
    "t-shrinkage prior; partitions were updated by a generalised Swendsen-Wang sampler{{}}"
)
# Each description has a pair of braces for each group of citations.
PRIORS: dict[str, tuple[str, list[list[str]]]] = {
    "forest": (
        "neurosir’s spanning-forest prior, a spatial random partition model{} related to the "
        "distance-dependent Chinese restaurant process{}. Its basic form is the sum of a diffuse Gaussian "
        "field and of connected regions, the trees of a random spanning forest{}, each of which is null or "
        "has one t-distributed coefficient",
        [["Teo, 2023"], ["Blei and Frazier, 2011"], ["Wilson, 1996"]],
    ),
    "potts-dp": (
        _POTTS.format("Potts-Dirichlet process"),
        [["Orbanz and Buhmann, 2008", "Teo, 2023"], ["Xu et al., 2016"]],
    ),
    "potts-py": (
        _POTTS.format("Potts-Pitman-Yor"),
        [["Perman et al., 1992", "Teo, 2023"], ["Xu et al., 2016"]],
    ),
    "potts-mfm": (
        _POTTS.format("Potts-mixture of finite mixtures"),
        [["Miller and Harrison, 2018", "Teo, 2023"], ["Xu et al., 2016"]],
    ),
    "epa": (
        "a Ewens-Pitman attraction prior on partitions{}, under which the units of a cluster share one "
        "coefficient with a t-shrinkage prior",
        [["Dahl et al., 2017", "Teo, 2023"]],
    ),
    "tloho": ("the tree-based low-rank horseshoe (T-LoHo) prior{}", [["Lee et al., 2021"]]),
    "ising": ("a spike-and-slab prior with Ising-distributed inclusion{}", [["Huang et al., 2013"]]),
    "ising-gmrf": (
        "an Ising prior on inclusion, with a Gaussian Markov random field for the coefficients{}",
        [["Goldsmith et al., 2014"]],
    ),
    "ising-dp": (
        "an Ising prior on inclusion, with a Dirichlet process for the coefficients{}",
        [["Li et al., 2015"]],
    ),
    "stgp": ("a soft-thresholded Gaussian process prior{}", [["Kang et al., 2018"]]),
}
FAMILIES: dict[str, tuple[str, list[str]]] = {
    "gaussian": ("a Gaussian likelihood", []),
    "probit": ("a probit likelihood, sampled through latent normal variables", ["Albert and Chib, 1993"]),
    "logit": ("a logistic likelihood, sampled by Pólya-Gamma augmentation", ["Polson et al., 2013"]),
    "negative-binomial": (
        "a negative binomial likelihood with a log link, sampled by Pólya-Gamma augmentation",
        ["Polson et al., 2013"],
    ),
}
MEMBERS = {
    "round": "a sum of ellipsoidal foci with sharp or fading edges",
    "curved": "a sum of flat zones, each where a smooth Gaussian field passes a level",
    "atlas": "a sum of flat effects on whole labels of the atlas",
}
CRITERIA = {"waic": "WAIC", "loo": "PSIS-LOO", "kfold": "K-fold cross-validation"}


def methods(subject: Subject, cite: Citations) -> list[str]:
    """The paragraphs."""
    first = [_model(subject, cite), _units(subject, cite), _prior(subject, cite), _sampling(subject, cite)]
    second = [
        _summaries(subject, cite),
        _validation(subject),
        _sensitivity(subject, cite),
        _software(subject),
    ]
    return [" ".join(filter(None, sentences)) for sentences in (first, second)]


def _model(subject: Subject, cite: Citations) -> str:
    posterior, words = subject.model.posterior_, subject.words
    likelihood, papers = FAMILIES[posterior.family.name]
    if words.levels and len(words.levels) > 2:
        likelihood = likelihood.replace("a ", "an ordinal (cumulative) ", 1)
    rows, people = posterior.n_people, subject.facts.n_people or posterior.n_people
    size = f"{rows:,} rows of " * (people < rows) + f"{people:,} {'simulated ' * subject.simulated}people"
    adjusted = f", adjusting for {joined(subject.covariates)}" if subject.covariates else ""
    unfolded = any("from HippUnfold" in note for note in subject.facts.notes)
    return (
        f"The hippocampal maps came from HippUnfold{cite('DeKraker et al., 2022')}. " if unfolded else ""
    ) + (
        f"We regressed {subject.outcome} on the image in {size} by Bayesian "
        f"scalar-on-image regression{adjusted}, "
        f"with {likelihood}{cite(*papers)}.{_noise(subject)}{_curves(subject)}{_covariates(subject)}"
        f"{_sites(subject, cite)}"
    )


def _noise(subject: Subject) -> str:
    if not (share := subject.model.posterior_.uneven_share):
        return ""
    return (
        f" The noise was larger in people with unusual images, so {share:.0%} of its variance was taken to "
        "be in proportion to the image’s squared distance from the mean (empirical Bayes)."
    )


def _curves(subject: Subject) -> str:
    if not (curved := subject.model.posterior_.encoder.curved):
        return ""
    return (
        f" A score test on the covariates alone found the outcome not to be linear in {joined(curved)}, so "
        f"{'each' if curved[1:] else 'it'} entered as a curve, chosen by forward selection among its square, "
        "cube and rank, hinges, and steps at tied ends."
    )


def _covariates(subject: Subject) -> str:
    release = tuple(map(int, re.findall(r"\d+", subject.model.provenance_["versions"]["neurosir"])))
    posterior = subject.model.posterior_
    since = (0, 4, 2) if subject.words.levels else (0, 4, 3)
    if not posterior.family.latent or posterior.encoder.shrunken.all() or release < since:
        return ""
    return (
        " The covariates had normal priors, whose variances grew with the number of people for each "
        "covariate and with its correlation with the outcome (empirical Bayes)."
    )


def _sites(subject: Subject, cite: Citations) -> str:
    if not (site := subject.model.posterior_.encoder.site):
        return ""
    text = f" The effects of {site} were shrunken together."
    if subject.model.posterior_.within_sites:
        text += f" The map was learned from differences within each {site}{cite('Mundlak, 1978')}."
    return text


def _units(subject: Subject, cite: Citations) -> str:
    parts, units = subject.space.parts, subject.model.posterior_.superpixels.size
    sides, measures = ({getattr(part, name) for part in parts} for name in ("hemi", "measure"))
    spread = ["both sides"] * (len(sides) > 1) + [f"{len(measures)} measures"] * (len(measures) > 1)
    elements = counted(subject.used.sum(), *subject.element) + (f" of {joined(spread)}" if spread else "")
    if units == subject.used.sum():
        return f"The {elements} were modelled at full resolution."
    return (
        f"The {elements} were grouped into {units:,} connected superpixels by "
        f"SLIC{cite('Achanta et al., 2012')}, without use of the outcome."
    )


def _prior(subject: Subject, cite: Citations) -> str:
    stored, search = subject.model.provenance_["prior"], subject.model.search_
    description, groups = PRIORS.get(stored["name"], (f"the {stored['name']} prior", []))
    text = f"The effect map had {description.format(*(cite(*group) for group in groups))}."
    used = dict(stored["settings"])
    if "outlines" in used:
        used["outlines"] = [
            outline for outline in used["outlines"] if outline != "atlas" or subject.space.atlas
        ]
        text += _members(used["outlines"], subject, cite)
    settings = [f"{name} = {_setting(value)}" for name, value in used.items() if value is not None]
    if settings:
        text += f" Its settings were {joined(settings)}."
    if search is not None:
        criterion = CRITERIA.get(search["criterion"].iloc[0], search["criterion"].iloc[0])
        text += f" They were chosen among {len(search)} candidates by {criterion}"
        penalised = (search.get("score", search["elpd"]) < search["elpd"]).any()
        text += ", with a penalty for the area claimed and the number of clusters." if penalised else "."
    return text


def _members(outlines: list[str], subject: Subject, cite: Citations) -> str:
    """What stands in for the forest prior's regions in its other members, and their shares of the draws."""
    if len(outlines) < 2:
        return "".join(f" Here the regions were replaced by {MEMBERS[o]}." for o in MEMBERS if o in outlines)
    member = subject.model.posterior_.draws["member"]
    shares = [
        f"{(member == k).mean():.0%} of the draws had {MEMBERS.get(outline, 'those regions')}"
        for k, outline in enumerate(outlines)
    ]
    return (
        f" Models with different outlines were averaged, by weights{cite('Yao et al., 2018')} from "
        f"WAIC{cite('Watanabe, 2010')}: {'; '.join(shares)}."
    )


def _setting(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"({', '.join(map(_setting, value))})"
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def _sampling(subject: Subject, cite: Citations) -> str:
    model, posterior = subject.model, subject.model.posterior_
    (chains, draws), found = posterior.draws["baseline"].shape, posterior.convergence
    tempered = f", each with {model.tempering} tempered replicas," if model.tempering > 1 else ""
    if model.converged_:
        ending = "The rule was met"
    else:
        ending = "The rule was NOT met, as the chains " + (
            "were interrupted" if model.interrupted_ else "stopped at their cap"
        )
    return (
        f"We ran {counted(chains, 'Markov chain')}{tempered} for {posterior.n_sweeps:,} sweeps (seed "
        f"{model.seed_}) and kept {chains * draws:,} draws after warm-up and thinning. Convergence required "
        f"a rank-normalised split R-hat of at most {MAX_RHAT} and a bulk effective sample size (ESS) of at "
        f"least {MIN_ESS}{cite('Vehtari et al., 2021')} for the intercept, the covariates and "
        f"{UNIT_SHARE:.0%} of the map’s coefficients. {ending} (R-hat {found.rhat:.3f}, ESS {found.ess:.0f})."
    )


def _summaries(subject: Subject, cite: Citations) -> str:
    text = (
        "Maps show posterior means, and intervals are 95% equal-tailed credible intervals. The posterior "
        "inclusion probability (PIP) is the larger of the probabilities that an effect is positive and that "
        f"it is negative{cite('Teo, 2023')}. Regions were built from patches of increasing size whose summed "
        "effect had a sure sign, and were reported if the sign of their own sum had a posterior probability "
        f"of at least {1 - FALSE_SIGN_RATE:g}."
    )
    if subject.facts.association is not None:
        text += (
            " Because regression weights are not a map of where the image "
            f"differs{cite('Haufe et al., 2014')}, we also show the t statistic of {subject.words.outcome} "
            "in a separate linear model of each "
            f"{subject.element[0]}{', adjusted for the same covariates' * bool(subject.covariates)}, without "
            "correction for multiple comparisons."
        )
    return text


def _validation(subject: Subject) -> str:
    found = subject.validation
    if found is None:
        return ""
    repeated = f", repeated {found.repeats} times" if found.repeats > 1 else ""
    grouped = f", grouped by {found.grouped_by}" if found.grouped_by else ""
    return (
        f"Prediction was assessed by stratified {found.folds}-fold cross-validation{repeated}{grouped}, with "
        "all fitting and tuning inside the training folds, against "
        f"{joined(list(baseline_names(subject).values()))}. Intervals of the scores and their paired "
        f"differences came from a Bayesian bootstrap of the {'groups' if found.grouped_by else 'people'}, "
        "widened for the overlap of the training sets."
    )


def _sensitivity(subject: Subject, cite: Citations) -> str:
    names = dict.fromkeys(other.prior_.name for other in subject.others.values())
    cited = [name + cite(*PRIORS[name][1][0]) if name in PRIORS else name for name in names]
    return (
        f"To assess sensitivity, the study was fitted again with these priors: {joined(cited)}."
        if cited
        else ""
    )


def _software(subject: Subject) -> str:
    versions = dict(subject.model.provenance_["versions"])
    own = versions.pop("neurosir")
    others = ", ".join(f"{name} {each}" for name, each in versions.items())
    return f"The analysis used neurosir {own} ({others})."
