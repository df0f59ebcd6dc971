"""What a report needs of a study beyond the fitted model. It names nobody, and is kept in a result folder."""

import json
import zipfile
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..cohort.cells import typed
from ..cohort.encoder import covariate_frame
from ..errors import InputError
from ..formats.tables import cell_text
from . import people
from .training import Training


@dataclass(frozen=True)
class Facts:
    """All fields are empty for a report on a model alone.

    Attributes
    ----------
    characteristics : list of rows of text
        Header first.
    left_out : dict or None
        How many people were left out for each reason; None if that is not known.
    n_people : int or None
        Fewer than the model's rows if some people have several.
    far_out : dict
        How many people's "image" or "outcome" is far from the rest.
    bent : list of str
        The covariates that need a curve which the model lacks.
    check : dict of lists
        The columns of ``model.predictive_check``.
    association, truth : (p,) or None
        The t map, and the true effect of a simulated study.
    observed, replicates : (n,) and (draws, n), or None
        Outcomes, or their places among the levels. Each set is sorted, so none can be traced to a row.
    """

    outcome: str | None = None
    characteristics: list[list[str]] = field(default_factory=list)
    left_out: dict[str, int] | None = None
    notes: list[str] = field(default_factory=list)
    n_people: int | None = None
    far_out: dict[str, int] = field(default_factory=dict)
    bent: list[str] = field(default_factory=list)
    check: dict[str, list[Any]] = field(default_factory=dict)
    association: np.ndarray | None = None
    truth: np.ndarray | None = None
    observed: np.ndarray | None = None
    replicates: np.ndarray | None = None

    @classmethod
    def gather(cls, study: Training) -> Facts:
        """The facts of the study that a model was fitted to."""
        model, cohort, images, observed = study.model, study.cohort, study.images, study.observed
        levels, name = [cell_text(level) for level in getattr(model, "levels_", [])], study.outcome_name
        outcome = pd.Series(np.array(levels)[observed] if levels else observed, name=name or "outcome")
        check, replicates = model._replicate(images, study.covariates, observed, deviations=study.deviations)
        covariates = _typed(study.covariates, len(images), model)
        return cls(
            outcome=None if name is None else str(name),
            characteristics=people.characteristics(outcome, covariates, levels),
            left_out=None if cohort is None or not cohort.id_column else people.reasons(cohort),
            notes=[] if cohort is None else list(cohort.notes),
            n_people=len(set(images.ids)) if images.ids else None,
            far_out=study.far_out["what"].value_counts().to_dict(),
            bent=study.bent,
            check=check.to_dict("list"),
            association=study.association.statistics().astype(np.float32),
            observed=np.sort(observed),
            replicates=np.sort(replicates.astype(np.int8) if levels else replicates),
        )

    def write(self, path: Path) -> None:
        """Save as .npz: numbers, and one JSON text."""
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        arrays: dict[str, Any] = {name: x for name, x in values.items() if isinstance(x, np.ndarray)}
        rest = json.dumps({name: x for name, x in values.items() if name not in arrays})
        np.savez_compressed(path, json=rest, **arrays)

    @classmethod
    def read(cls, path: Path) -> Facts:
        """The facts that `write` saved."""
        try:
            with np.load(path, allow_pickle=False) as stored:
                arrays = dict(stored)
            return cls(**json.loads(str(arrays.pop("json"))), **arrays)
        except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
            raise InputError(f"{path} is missing or damaged, and the report needs it: {error}") from None


def _typed(covariates: Any, count: int, model: Any) -> pd.DataFrame | None:
    """The covariates as the model read them: numbers or categories."""
    encoder = model.posterior_.encoder
    if not encoder.columns:
        return None
    frame = covariate_frame(covariates, count, positions=encoder.columns).reset_index(drop=True)
    return pd.DataFrame(
        {name: typed(frame[name], category=name in encoder.levels) for name in encoder.columns}
    )
