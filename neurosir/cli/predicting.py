"""``neurosir predict``."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from .. import formats
from ..cohort import Cohort
from ..cohort.columns import all_listed
from ..cohort.messages import people as counted
from ..cohort.messages import some
from ..errors import InputError
from ..formats.tables import cell_text
from .console import speaker, warn
from .folder import MODEL, load_model
from .options import People, Running
from .reading import describe, read_people


def run_predict(results: Path, table: Path, people: People, running: Running) -> None:
    """Write a row of predictions for each row of `table`."""
    say = speaker(running.quiet)
    if running.out.suffix.lower() in (".xlsx", ".xls", ".zst"):
        raise InputError(f"Predictions are written as text: end {running.out} in .tsv or .csv.")
    inputs = [table, results, results / MODEL, people.stack_ids]
    if running.out.is_file() and any(
        path and path.is_file() and running.out.samefile(path) for path in inputs
    ):
        raise InputError(f"{running.out} is an input of this command. Choose another name for --out.")
    with formats.atomic_file(running.out, overwrite=running.overwrite) as file:
        model = load_model(results)
        cohort = _new_people(model, table, people)
        describe(cohort, say)
        for row in cohort.exclusions.itertuples():
            if not row.reason.startswith("no row with"):  # those whom --select left out
                warn(f"{row.who} has no prediction: {row.reason}.")
        _name_unseen_sites(model, cohort)
        if not model.converged_:
            warn(model.convergence_message())
        predictions = _predictions(model, cohort)
        predictions.insert(0, cohort.id_column, cohort.ids, allow_duplicates=True)
        formats.write_table(predictions, file)
    say(f"Wrote the predictions for {counted(len(cohort))} to {running.out}.")


def _new_people(model: Any, table: Path, people: People) -> Cohort:
    """Read people as the training set was read."""
    posterior, stored = model.posterior_, model.metadata_
    given = all_listed(people.measures)
    if (measure := stored.get("measure")) and set(given) - {measure}:
        raise InputError(f"The model takes {measure}, not {','.join(given)}. Leave out --measures.")
    if people.hippunfold:
        people = replace(people, label=people.label or stored.get("label"))
    else:
        people = replace(people, feature=people.feature or stored.get("feature"))
        if len(given) == 1 and not posterior.space.measure_names:  # the space does not name its only one
            people = replace(people, measures=None)
    encoder = posterior.encoder
    roles = {"covariates": encoder.columns, "categorical": encoder.levels, "site": encoder.site}
    return read_people(table, people, posterior.space, needed=posterior.superpixels.labels >= 0, **roles)


def _name_unseen_sites(model: Any, cohort: Cohort) -> None:
    """A misspelt site would otherwise pass for a new one."""
    encoder = model.posterior_.encoder
    if encoder.site and cohort.covariates is not None:
        unseen = encoder.at_unseen_site(encoder.transform(cohort.covariates, len(cohort)))
        if names := list(dict.fromkeys(cohort.covariates[encoder.site][unseen])):
            warn(f"The model has not seen {encoder.site} {some(names)}, so predictions there are less sure.")


def _predictions(model: Any, cohort: Cohort) -> pd.DataFrame:
    if hasattr(model, "levels_"):
        chances = pd.DataFrame(model.predict_proba(cohort), columns=model.classes_)[model.levels_]
        named = chances.rename(columns=lambda level: f"p[{cell_text(level)}]")
        return pd.concat([chances.idxmax(axis=1).rename("predicted"), named], axis=1)
    low, high = model.predict_interval(cohort).T
    return pd.DataFrame({"predicted": model.predict(cohort), "low": low, "high": high})
