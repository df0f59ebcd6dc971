"""``neurosir fit`` and ``neurosir validate``."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import typer
from joblib import parallel_config
from sklearn.exceptions import ConvergenceWarning

from .. import formats
from ..cohort import Cohort
from ..comparison import compare
from ..errors import InputError
from ..posterior.association import Association
from ..report import people
from ..report.facts import Facts
from ..report.findings import finding
from ..report.findings import warnings as doubts
from ..report.subject import Style, Subject
from ..report.training import Training
from ..validation.run import MODEL, REPEATS, Plan
from . import folder as files
from . import report_files
from .choosing import check_model, choose, other_priors
from .command import BAD_INPUT, INTERRUPTED, finishing
from .console import Say, speaker, warn
from .geometry import structures
from .maps import fit_maps, write_maps
from .options import Folds, Job
from .reading import describe, read_study
from .resources import workers
from .styling import styled_by

VALIDATION = "the validation"


def run_job(job: Job, truth: np.ndarray | None = None) -> None:
    """Check everything, sample, and write the result folder. `truth` (p,) is a simulated study's effect."""
    check_model(job.model)
    files.check_folder(job.running.out, job.running.overwrite)
    with files.claimed(job.running.out):
        _run(job, truth)


def _run(job: Job, truth: np.ndarray | None) -> None:
    running, say = job.running, speaker(job.running.quiet)
    warnings.simplefilter("ignore", ConvergenceWarning)  # said once, at the end
    with workers(running, say) as n_jobs:
        with parallel_config("threading", n_jobs=1 if running.scheduler else n_jobs):
            cohort = read_study(job)
        style = styled_by(job.look, cohort.space, Style())
        describe(cohort, say)
        settings = {
            "n_jobs": n_jobs,
            "verbose": int(not running.quiet),
            "checkpoint": files.companion(running.out, "{}.checkpoint"),
        }
        model, y, choice = choose(cohort, job.model, **settings)
        say(choice)
        # The association and the folds come first, so that they refuse bad input before any sampling.
        association = _association(model, cohort, y)
        steps: dict[str, Callable[[], Any]] = {}
        if job.folds:
            steps[VALIDATION] = _plan(model, cohort, y, job.folds).run
        priors = {f"the fit under {prior}": prior for prior in other_priors(job.model)}
        steps |= {name: partial(_other_fit, model, cohort, y, prior) for name, prior in priors.items()}
        deviations = model._fit(cohort, y, onlooker=association.add, keep_checkpoint=True).deviations
        done, status = ({}, INTERRUPTED) if model.interrupted_ else _further(steps)
    if status and files.is_finished(running.out):
        resume = f"The same command goes on from {model.checkpoint}."
        warn(f"The finished result in {running.out} stays as it is. {resume}", "Unfinished")
        raise typer.Exit(status)
    with (
        finishing(status == INTERRUPTED) as pressed,
        formats.atomic_directory(running.out, overwrite=running.overwrite) as folder,
    ):
        study = Training.read(model, cohort, y, seen=(deviations, association))
        facts, outliers = replace(Facts.gather(study), truth=truth), study.outliers
        named = people.named(people.left_out(cohort), outliers) if job.look.list_ids else None
        others = {prior: done[name] for name, prior in priors.items() if name in done}
        unfinished = tuple(name for name in steps if name not in done)
        subject = Subject(model, facts, style, done.get(VALIDATION), named, others, unfinished)
        _write_results(folder, subject, cohort, outliers, job)
    if not status:
        model.checkpoint.unlink(missing_ok=True)
    _conclude(subject, running.out, say)
    if status:
        say(f"The same command with --overwrite goes on from {model.checkpoint}.")
    if pressed.is_set() or status:
        raise typer.Exit(INTERRUPTED if pressed.is_set() else status)


def _association(model: Any, cohort: Cohort, y: pd.Series) -> Association:
    study, _ = model._study(cohort, y, None, None)
    return Association(study.images, study.y, study.covariates)


def _plan(model: Any, cohort: Cohort, y: pd.Series, folds: Folds) -> Plan:
    repeats = folds.repeats or REPEATS
    return Plan.of({MODEL: model}, cohort, y, None, None, folds.group_by, folds.folds, repeats)


def _other_fit(model: Any, cohort: Cohort, y: pd.Series, prior: str) -> Any:
    return compare(model, [prior], cohort, y, folds=None).models[prior]


def _further(steps: dict[str, Callable[[], Any]]) -> tuple[dict[str, Any], int]:
    """The result of each step that ended well, and the exit status. No step can cost the main fit."""
    done: dict[str, Any] = {}
    for name, step in steps.items():
        try:
            done[name] = step()
        except KeyboardInterrupt:
            warn(f"This run goes without {name}.", "Interrupted")
            return done, INTERRUPTED
        except Exception as error:  # a cluster that is lost raises many kinds
            cause = error if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
            warn(f"This run goes without {name}. {cause}", "Error")
    return done, BAD_INPUT if len(done) < len(steps) else 0


def _write_results(folder: Path, subject: Subject, cohort: Cohort, outliers: pd.DataFrame, job: Job) -> None:
    model, facts = subject.model, subject.facts
    metadata = {"outcome": facts.outcome, "units": subject.style.units}
    metadata |= {"feature": job.people.feature, "label": job.people.label}
    if job.people.hippunfold:  # the space does not name thickness when that is all it holds
        metadata["measure"] = None if cohort.space.parts[0].measure else "thickness"
    contents = {"validated": subject.validation is not None, "priors": list(subject.others)}
    contents |= {"unfinished": list(subject.unfinished)}
    model.save(folder / files.MODEL, metadata=metadata | contents)
    anatomy = structures(job.geometry, job.people, cohort.space)
    write_maps(folder, cohort.space.parts, fit_maps(subject), cohort.images.kind, anatomy)
    effects = pd.concat([table for scale, table in subject.summed.items() if scale != "patch"])
    tables = {
        "covariates.tsv": model.covariate_effects_,
        "regions.tsv": subject.regions,
        "effects.tsv": effects,
        files.EXCLUDED: people.left_out(cohort),
        files.OUTLIERS: outliers if len(outliers) else None,
        "search.tsv": model.search_,
    }
    for name, table in tables.items():
        if table is not None:
            formats.write_table(table, folder / name)
    if subject.validation is not None:
        subject.validation.write(folder / files.VALIDATION)
    for name, other in subject.others.items():
        other.save(folder / files.PRIORS / f"{name}.nc", metadata=metadata)
    facts.write(folder / files.FACTS)
    report_files.write_report_files(folder, subject)


def _conclude(subject: Subject, out: Path, say: Say) -> None:
    if subject.validation is not None:
        say(subject.validation.summary())
    if subject.model.converged_:
        say(subject.model.convergence_message())
    found = finding(subject)
    say("\n  ".join([found.lead, *found.regions]))
    say(f"Wrote {out}. Open {out / files.REPORT}.")
    for heading, text in doubts(subject):
        warn(f"{heading} {text}")
