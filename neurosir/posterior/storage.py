"""A posterior as the arrays and settings of a model file, and back."""

import json
import math
from collections.abc import Mapping
from dataclasses import asdict, fields
from typing import Any

import numpy as np

from ..cohort import CovariateEncoder
from ..errors import InputError
from ..families import FAMILIES, Gaussian, NegativeBinomial, Ordinal
from ..sampling.convergence import Convergence
from ..spaces import Network, Space, Superpixels, space_from_arrays, space_to_arrays
from .datatree import Variables, draw_groups
from .draws import Posterior
from .extrapolation import Spread
from .netcdf import Groups

DIAGNOSTICS = {
    "unit_rhat": "superpixel",
    "unit_ess": "superpixel",
    "covariate_rhat": "term",
    "covariate_ess": "term",
}


def known_settings(cls: type, stored: Mapping[str, Any]) -> dict[str, Any]:
    """The stored settings that a dataclass has in this release, with JSON's lists as tuples."""

    def frozen(value: Any) -> Any:
        return tuple(map(frozen, value)) if isinstance(value, list) else value

    names = {field.name for field in fields(cls) if field.init}
    return {name: frozen(value) for name, value in stored.items() if name in names}


def _by_unit(posterior: Posterior) -> dict[str, np.ndarray]:
    """The (U,) summaries of the training images that the posterior has."""
    arrays = {"unit_means": posterior.unit_means, "site_slopes": posterior.site_slopes}
    return {name: x for name, x in (arrays | vars(posterior.spread)).items() if x is not None}


def take_apart(posterior: Posterior) -> tuple[dict[str, Variables], dict[str, Any]]:
    """The groups of arrays, and the settings that JSON can hold."""
    arrays, space = space_to_arrays(posterior.space)
    groups = draw_groups(posterior)
    groups["space"] = {name: (tuple(f"{name}_{k}" for k in range(x.ndim)), x) for name, x in arrays.items()}
    groups["model"] = {
        "superpixels": (("element",), posterior.superpixels.labels),
        **{name: (("superpixel",), values) for name, values in _by_unit(posterior).items()},
        **{name: ((dim,), getattr(posterior.convergence, name)) for name, dim in DIAGNOSTICS.items()},
    }
    return groups, {
        "space": space,
        "encoder": json.loads(posterior.encoder.to_json()),
        "family": {"name": posterior.family.name, "settings": asdict(posterior.family)},
        "n_sweeps": posterior.n_sweeps,
        "n_people": posterior.n_people,
        "within_sites": posterior.within_sites,
        "columns": posterior.columns,
        "uneven_share": posterior.uneven_share,
        "predictive_share": posterior.predictive_share,
    }


def _space(arrays: dict[str, np.ndarray], settings: dict[str, Any], size: int) -> Space:
    """The space, once its settings are known to claim no more elements than the file has."""
    sides = [side for _, side in settings["sides"]] if "sides" in settings else [settings]
    claimed = sum(math.prod(map(int, side.get("shape", [1]))) for side in sides)
    stored = sum(x.size for name, x in arrays.items() if name.endswith("included"))
    if max(claimed, stored) * len(settings.get("measures") or [None]) > size:
        raise InputError(f"its space claims more elements than the {size:,} of its maps")
    space = space_from_arrays(arrays, settings)
    for part in space.parts:
        if isinstance(part.space, Network):
            part.space.graph.matrix(part.space.graph.borders).check_format()
    return space


def _check(posterior: Posterior) -> None:
    """Refuse arrays that do not fit together."""
    family, units, terms = posterior.family, posterior.superpixels.size, len(posterior.encoder.terms)
    wanted: dict[str, tuple[int, ...]] = {"baseline": (), "effect": (units,), "covariates": (terms,)}
    if isinstance(family, Ordinal):
        wanted["cutpoints"] = (family.n_levels - 2,)
    wanted |= {"sigma": ()} if isinstance(family, Gaussian) else {}
    wanted |= {"shape": ()} if isinstance(family, NegativeBinomial) else {}
    wanted |= {"labels": (units,)} if "labels" in posterior.draws else {}
    n_chains, n_draws = posterior.draws["baseline"].shape
    for name, shape in wanted.items():
        values = posterior.draws[name]
        if values.shape != (n_chains, n_draws, *shape):
            raise InputError(f"{name} has shape {values.shape}, not {(n_chains, n_draws, *shape)}")
        if not np.isfinite(values).all():
            raise InputError(f"{name} holds NaN or infinite values")
    for name, own in _by_unit(posterior).items():
        if own.shape != (units,) or not np.isfinite(own).all():
            raise InputError(f"{name} is not {units} finite numbers")
    if not 0 <= posterior.predictive_share < 1 or (posterior.predictive_share and "sigma" not in wanted):
        raise InputError(f"its predictive_share cannot be {posterior.predictive_share}")
    if (spreads := posterior.spread.unit_spreads) is not None and not (spreads > 0).all():
        raise InputError(f"unit_spreads is not {units} positive numbers")


def put_together(groups: Groups, settings: dict[str, Any], record: dict[str, Any]) -> Posterior:
    """The posterior that `take_apart` was given."""
    model, name = groups["model"], settings["family"]["name"]
    if name not in FAMILIES:
        raise InputError(f"its family {name!r} is unknown to this release. Upgrade neurosir")
    family = FAMILIES[name](**known_settings(FAMILIES[name], settings["family"]["settings"]))
    labels = model["superpixels"]
    if labels.max() >= labels.size:
        raise InputError("it claims more superpixels than elements")
    space = _space(groups["space"], settings["space"], labels.size)
    draws = groups["posterior"] | groups.get("sample_stats", {})
    # netCDF reads a dimension of length 0 as unlimited, so empty arrays are not stored.
    for empty in ("covariates", "cutpoints") if isinstance(family, Ordinal) else ("covariates",):
        draws.setdefault(empty, np.empty((*draws["baseline"].shape, 0)))
    posterior = Posterior(
        space=space,
        superpixels=Superpixels.from_labels(space, labels),
        unit_means=model["unit_means"],
        encoder=CovariateEncoder.from_json(json.dumps(settings["encoder"])),
        family=family,
        draws=draws,
        convergence=Convergence(**{name: model[name] for name in DIAGNOSTICS}),
        n_sweeps=int(settings["n_sweeps"]),
        n_people=int(settings["n_people"]),
        record=record,
        within_sites=bool(settings.get("within_sites", settings["versions"]["neurosir"] == "0.3.2")),
        spread=Spread(*(model.get(each.name) for each in fields(Spread))),
        site_slopes=model.get("site_slopes"),
        columns=settings.get("columns"),
        uneven_share=float(settings.get("uneven_share", 0)),
        predictive_share=float(settings.get("predictive_share", 0)),
    )
    _check(posterior)
    return posterior
