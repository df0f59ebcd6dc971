"""Whole runs, figures and report included, and the entry point."""

import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd

from neurosir.cli import fitting
from neurosir.cli.app import app
from neurosir.cli.options import Model
from neurosir.estimators import classifier, regressor
from neurosir.priors import PRIORS
from tests.cli.conftest import run


def test_help_loads_no_scientific_library():
    code = (
        "import sys\nfrom neurosir.cli import main\nsys.argv[1:] = ['fit', '--help']\n"
        "try: main()\nfinally: print(sorted({'numpy', 'pandas', 'joblib', 'matplotlib'} & set(sys.modules)))"
    )
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "--outcome" in printed
    assert printed.endswith("[]\n")


def test_every_option_prior_and_family_is_documented():
    from typer.main import get_command

    manual = (Path(__file__).parents[2] / "docs" / "cli.md").read_text("utf-8")
    options = {p.opts[0]: p for command in get_command(app).commands.values() for p in command.params}
    assert [name for name in options if name.startswith("--") and f"`{name}" not in manual] == []
    assert all(name in options["--prior"].help for name in PRIORS)
    assert all(name in options["--family"].help for name in [*regressor.FAMILIES, *classifier.FAMILIES])


def test_validate_writes_everything_and_report_needs_only_the_folder(study):
    study.table.loc[3, "age"] = None
    study.save()
    words = [
        "--covariates",
        "age",
        "--drop-missing",
        "--folds",
        2,
        "--repeats",
        1,
        "--sensitivity",
        "potts-dp",
    ]
    result = study.fit(*words, "--superpixels", 12, "--title", "First", command="validate")
    assert result.exit_code == 0
    assert "2-fold cross-validation" in result.stdout
    assert "ridge" in set(pd.read_table("out/validation/scores.tsv")["model"])
    assert {"maps.png", "maps.pdf", "validation.png", "priors.png"} <= {
        f.name for f in Path("out/figures").iterdir()
    }
    first = Path("out/report.html").read_text("utf-8")
    assert all(f'id="table-{name}"' in first for name in ("scores", "differences", "priors", "left_out"))
    assert not any(private in first for private in ("sub-03", "people.csv", "surf/"))

    shutil.rmtree("surf")
    shutil.rmtree("out/figures")
    Path("people.csv").unlink()
    Path("out").rename("moved")
    assert run("report", "moved", "--list-ids").exit_code == 0
    second = Path("moved/report.html").read_text("utf-8")
    assert "<td>sub-03</td><td>Left out: missing age</td>" in second
    same = first.index("<h3>Notes from reading")
    assert second[:same] == first[:same]
    assert Path("moved/figures/maps.pdf").read_bytes().startswith(b"%PDF")


def test_the_demo_runs_the_command_that_it_prints(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    jobs = []
    monkeypatch.setattr(fitting, "run_job", lambda job, truth=None: jobs.append((job, truth)))
    result = run("demo", "--out", "my demo", "--people", 30)
    assert result.exit_code == 0
    printed = shlex.split(result.stdout.split("\n\n")[1].replace("\\\n", ""))
    run(*printed[1:])
    (job, truth), (typed, _) = jobs
    assert job == typed
    assert job.model == Model()
    cohort = fitting.read_study(job)
    assert cohort.shape == (30, len(truth))
    assert truth.any()
    assert cohort.space.atlas is not None
    assert "simulated" in job.look.title
    assert "--overwrite" in run("demo", "--out", "my demo").stderr


def test_help_shows_no_value_for_a_flag():
    for words in ([], ["fit"], ["predict"]):
        printed = run(*words, "--help").stdout
        assert "--help" in printed
        assert "bool" not in printed


def test_an_ordinal_report_explains_its_scores_and_unconverged_priors_are_named(study):
    stages = ["--outcome", "stage", "--levels", "CN,MCI,AD", "--folds", 2, "--repeats", 1]
    result = study.fit(*stages, "--sensitivity", "ising", command="validate")
    assert "The map of ising is rough" in result.stderr
    page = Path("out/report.html").read_text("utf-8")
    assert "an AUC, averaged over the cuts between levels, of" in page
    assert "this level or a later one?" in page
