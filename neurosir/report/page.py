"""Putting the page together."""

import base64
import hashlib
import warnings
from collections.abc import Mapping
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
from markupsafe import Markup
from numpy.typing import ArrayLike

from ..cohort import Cohort
from ..errors import InputError
from ..formats import atomic_file
from ..formats.tables import cell_text
from ..plotting.fitted import fit_layers
from ..plotting.layers import Units
from ..plotting.style import COLUMN_WIDTH, MM
from ..validation import BASELINES
from . import findings, people, tables
from .facts import Facts
from .figures import Picture, draw_figures
from .methods import methods
from .references import Citations
from .subject import THRESHOLD, Style, Subject
from .training import Training
from .viewer import viewer_data


def write_report(
    model: Any,
    path: str | Path,
    X: Any = None,
    y: Any = None,
    *,
    covariates: Any = None,
    validation: Any = None,
    comparison: Any = None,
    truth: ArrayLike | None = None,
    title: str | None = None,
    units: Units | None = None,
    axes: str | None = None,
    background: Any = None,
    list_ids: bool = False,
    overwrite: bool = False,
) -> Path:
    """Write the report of a fitted model, as one HTML file that needs no network.

    Parameters
    ----------
    model : SIRRegressor or SIRClassifier
    path : path
    X, y, covariates : optional
        The study that the model was fitted to; a Cohort brings its own outcome and covariates. They add who
        was included, the association map and the predictive check.
    validation : Validation, optional
        From `neurosir.validate`.
    comparison : Comparison, optional
        From `neurosir.compare`: how the map changes under other priors.
    truth : array of shape (p,), optional
        The true effect per unit of area. The report then calls the study simulated.
    title : str, optional
    units : str or mapping of measure to str, optional
        Of the images, such as "mm".
    axes, background : optional
        As for `neurosir.plotting.plot_maps`.
    list_ids : bool
        Name the people that a Cohort left out or found unusual. Otherwise the page has no ID and no path.
    overwrite : bool
    """
    if list_ids and not isinstance(X, Cohort):
        raise InputError("list_ids needs the study as a Cohort, which knows who was left out.")
    if X is None and (y is not None or covariates is not None):
        raise InputError("The report needs the images X as well as the outcome and covariates.")
    if validation is not None:
        _check_validation(model, validation)
    with atomic_file(path := Path(path).expanduser(), overwrite=overwrite) as file:
        study = None if X is None else Training.read(model, X, y, covariates)
        facts = Facts.gather(study) if study else Facts()
        facts = replace(facts, truth=None if truth is None else np.asarray(truth))
        named = people.named(people.left_out(X), study.outliers) if study and list_ids else None
        others = {} if comparison is None else _others(model, comparison.models)
        subject = Subject(model, facts, Style(title, units, axes, background), validation, named, others)
        file.write_text(render(subject, draw_figures(subject)), "utf-8")
    return Path(path)


def _check_validation(model: Any, validation: Any) -> None:
    """Refuse scores that the page would wrongly call this model's."""
    if validation.scores["model"].nunique() > 1 + len(BASELINES):
        raise InputError(
            "validation must be of one model, as neurosir.validate gives it, not of a comparison."
        )
    facts = {
        "levels": (getattr(model, "levels_", ()), validation.levels or ()),
        "covariates": (sorted(model.posterior_.encoder.columns), sorted(validation.covariates)),
    }
    for what, both in facts.items():
        ours, theirs = (", ".join(map(cell_text, each)) or "none" for each in both)
        if ours != theirs:
            raise InputError(f"The validation is of another model. Its {what}: {theirs}. The fit's: {ours}.")
    outcome = model.metadata_.get("outcome", "outcome")  # a user may have renamed it
    if outcome not in ("outcome", validation.outcome) and validation.outcome != "outcome":
        warnings.warn(
            f"The validation is of {validation.outcome}, but the fit is of {outcome}.", stacklevel=3
        )


def _others(model: Any, models: Mapping[str, Any]) -> dict[str, Any]:
    """The compared fits, but for the reported one."""
    if any(other.posterior_.space != model.posterior_.space for other in models.values()):
        raise InputError("The comparison was made on another space than the model.")
    return {name: other for name, other in models.items() if not np.array_equal(other.effect_, model.effect_)}


def _inline(name: str) -> tuple[Markup, str]:
    """One of the package's own files, and the hash by which the page's policy admits it."""
    text = (files(__package__) / "templates" / name).read_text("utf-8")
    return Markup(text), f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def _embedded(picture: Picture) -> dict[str, Any]:
    wide = picture.figure.get_figwidth() > 1.3 * COLUMN_WIDTH * MM
    return {"data": Markup(base64.b64encode(picture.png).decode()), "size": "wide" if wide else "narrow"}


def render(subject: Subject, pictures: Mapping[str, Picture]) -> str:
    """The page. Whatever comes from the user is escaped, and only the package's own script can run."""
    (style, style_hash), (script, script_hash) = _inline("report.css"), _inline("viewer.js")
    layers = dict(zip(("Effect", "PIP"), fit_layers(subject.model, subject.words, THRESHOLD), strict=True))
    cite = Citations()
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("report.html").render(
        subject=subject,
        policy=f"default-src 'none'; img-src data:; style-src {style_hash}; script-src {script_hash}; "
        "base-uri 'none'; form-action 'none'",
        style=style,
        script=script,
        threshold=THRESHOLD,
        warnings=findings.warnings(subject),
        finding=findings.finding(subject),
        pictures={name: _embedded(picture) for name, picture in pictures.items()},
        tables={make.__name__: make(subject) for make in tables.TABLES},
        viewer=viewer_data(subject.space, layers, subject.style.axes),
        methods=methods(subject, cite),
        references=cite.references(),
    )
