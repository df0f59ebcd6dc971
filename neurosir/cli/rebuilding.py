"""``neurosir report``."""

from dataclasses import replace
from pathlib import Path

from ..errors import InputError
from ..priors import as_prior
from ..report.facts import Facts
from ..report.subject import Subject
from ..validation import Validation
from . import folder as files
from . import report_files
from .console import speaker, warn
from .options import Look
from .styling import styled_by


def run_report(folder: Path, look: Look, quiet: bool) -> None:
    """Draw the figures and the report again from what the folder holds."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Give the folder that fit or validate wrote.")
    with files.claimed(folder):
        report_files.write_report_files(folder, _read_subject(folder, look))
    speaker(quiet)(f"Wrote {folder / files.REPORT}.")


def _read_subject(folder: Path, look: Look) -> Subject:
    model, facts, earlier = (
        files.load_model(folder),
        Facts.read(folder / files.FACTS),
        report_files.read_style(folder),
    )
    if earlier.background and not look.background and not Path(earlier.background).is_file():
        warn(f"The background {earlier.background} is gone, so the maps are drawn without it.")
        earlier = replace(earlier, background=None)
    style = styled_by(look, model.posterior_.space, earlier)
    stored = model.metadata_
    # The model says whether it was validated, so that a folder left from another run is never taken for it.
    validation = Validation.read(folder / files.VALIDATION) if stored.get("validated") else None
    named = report_files.read_named(folder, bool(facts.left_out)) if look.list_ids else None
    priors = [as_prior(name).name for name in stored.get("priors", [])]
    others = {name: files.load_model(folder / files.PRIORS / f"{name}.nc") for name in priors}
    return Subject(model, facts, style, validation, named, others, tuple(stored.get("unfinished", ())))
