"""Saving and loading fitted estimators. docs/model-files.md describes the format."""

import json
import platform
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict
from importlib.metadata import version
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .. import __version__
from ..errors import InputError
from ..formats import atomic_file
from ..posterior.netcdf import naming, read_file, write_file
from ..posterior.storage import known_settings, put_together, take_apart
from ..priors import PRIORS, Prior, as_prior
from .classifier import SIRClassifier
from .regressor import SIRRegressor

ESTIMATORS: dict[str, Any] = {"regressor": SIRRegressor, "classifier": SIRClassifier}
PACKAGES = ("numpy", "scipy", "numba", "scikit-learn")
UNSTORED = ("space", "checkpoint")
"""The space is stored with the posterior, and a path says where the data were."""
UNSTATED = {"forest": {"outlines": "ragged"}}
"""What a prior's settings were, in files that do not state them."""


def _plain(value: Any) -> Any:
    """What JSON writes for numpy's and pandas' values."""
    if isinstance(value, np.generic | np.ndarray | pd.Index | pd.Series | pd.Categorical):
        return value.tolist()
    if isinstance(value, range):
        return list(value)
    if value is pd.NA:
        return None
    raise TypeError(f"JSON cannot hold {value!r}, a {type(value).__name__}")


def _prior_entry(prior: Prior) -> dict[str, Any]:
    return {"name": prior.name, "settings": asdict(prior)}


def _prior(entry: dict[str, Any]) -> Prior:
    """The prior with every stored setting that this release knows and accepts; the rest take defaults."""
    if entry["name"] not in PRIORS:
        raise InputError(f"its prior {entry['name']!r} is unknown to this release, or is custom")
    cls = type(as_prior(entry["name"]))
    settings = known_settings(cls, UNSTATED.get(entry["name"], {}) | entry["settings"])
    with suppress(ValueError, TypeError):
        return cls(**settings)
    accepted: dict[str, Any] = {}
    for name, value in settings.items():
        with suppress(ValueError, TypeError):
            cls(**accepted, **{name: value})
            accepted[name] = value
    return cls(**accepted)


def _parameters(model: Any) -> dict[str, Any]:
    parameters = {name: x for name, x in model.get_params(deep=False).items() if name not in UNSTORED}
    if isinstance(model.prior, Prior):
        parameters["prior"] = _prior_entry(model.prior)
    if not isinstance(model.random_state, Integral | None):
        parameters["random_state"] = model.seed_
    return parameters


def _classes_entry(model: SIRClassifier) -> dict[str, Any]:
    classes = model.classes_
    return {
        "values": classes,
        "dtype": "str" if classes.dtype.kind == "U" else classes.dtype.name,
        "order": np.searchsorted(classes, model.levels_),
        "order_guessed": model._order_guessed,
    }


def _restore_classes(model: Any, entry: dict[str, Any]) -> None:
    dtype = np.dtype(entry["dtype"])
    if dtype.kind not in "biufOM" and entry["dtype"] != "str":
        raise InputError(f"its classes have the unknown type {entry['dtype']!r}")
    model.classes_ = np.array(entry["values"], dtype)
    if sorted(entry["order"]) != list(range(model.posterior_.family.n_levels)):
        raise InputError("its classes do not match its family")
    model.levels_, model._order_guessed = model.classes_[entry["order"]], bool(entry["order_guessed"])


def provenance(model: Any) -> dict[str, Any]:
    """The package versions and the prior's settings at the time of the fit."""
    if "provenance" in model.posterior_.record:
        return model.posterior_.record["provenance"]
    versions = {"neurosir": __version__, "python": platform.python_version()}
    return {
        "versions": versions | {name: version(name) for name in PACKAGES},
        "prior": _prior_entry(model.prior_),
    }


def save(model: Any, path: str | Path, overwrite: bool, metadata: Mapping[str, Any] | None) -> Path:
    """Write a fitted estimator to one netCDF file; see `SIRRegressor.save`."""
    if not isinstance(metadata, Mapping | None):
        raise InputError(f"metadata must be a dict, but got {type(metadata).__name__}.")
    path = Path(path).expanduser()
    groups, settings = take_apart(model._fitted)
    search, classifier = getattr(model, "search_", None), isinstance(model, SIRClassifier)
    settings |= provenance(model) | {
        "estimator": "classifier" if classifier else "regressor",
        "parameters": _parameters(model),
        "classes": _classes_entry(model) if classifier else None,
        "seed": model.seed_,
        "interrupted": model.interrupted_,
        "search": None if search is None else search.to_dict("list"),
        "metadata": model.metadata_ if metadata is None else dict(metadata),
    }
    try:
        text = json.dumps(settings, default=_plain)
    except (TypeError, ValueError) as error:
        raise InputError(f"{path} was not written, because of its metadata or labels: {error}.") from error
    with atomic_file(path, overwrite=overwrite) as scratch:
        write_file(scratch, groups, text, version=2 if model.posterior_.encoder.curved else 1)
    return path


def _estimator(settings: dict[str, Any]) -> Any:
    """An unfitted estimator with the stored parameters that this release knows."""
    model = ESTIMATORS[settings["estimator"]]()
    known = model.get_params(deep=False).keys() - set(UNSTORED)
    parameters = {name: value for name, value in settings["parameters"].items() if name in known}
    if isinstance(parameters.get("prior"), dict):
        parameters["prior"] = _prior(parameters["prior"])
    return model.set_params(
        **{name: tuple(x) if isinstance(x, list) else x for name, x in parameters.items()}
    )


def load(path: str | Path) -> SIRRegressor | SIRClassifier:
    """The fitted estimator that `save` wrote. Nothing in the file is run.

    Raises
    ------
    InputError
        If the file is missing, damaged, not a model, or of a later format version.
    """
    with naming(path := Path(path).expanduser()):
        groups, settings = read_file(path)
        origin = {name: settings[name] for name in ("versions", "prior")}
        posterior = put_together(groups, settings, {"metadata": settings["metadata"], "provenance": origin})
        model = _estimator(settings).set_params(space=posterior.space)
        model.posterior_, model.prior_ = posterior, _prior(settings["prior"])
        model.seed_, model.interrupted_ = int(settings["seed"]), bool(settings["interrupted"])
        model.search_ = None if settings["search"] is None else pd.DataFrame(settings["search"])
        if isinstance(model, SIRClassifier):
            _restore_classes(model, settings["classes"])
    return model
