import errno
import os
import sys
from pathlib import Path

import pytest

from neurosir.cli import folder
from neurosir.sampling import run as sampling
from tests.cli.conftest import run
from tests.cohort.files import PATTERN

pytestmark = pytest.mark.usefixtures("undrawn")


def test_a_folder_has_one_writer_at_a_time(study):
    before = set(Path().iterdir())
    assert study.fit().exit_code == 0
    stamp = Path("out/model.nc").stat().st_mtime_ns
    with folder.claimed(Path("out").resolve()):
        for result in study.fit("--overwrite"), run("report", "out"), study.fit("--overwrite"):
            assert (result.exit_code, "Another neurosir command" in result.stderr) == (1, True)
        assert study.fit("--out", "other").exit_code == 0
    assert Path("out/model.nc").stat().st_mtime_ns == stamp
    assert set(Path().iterdir()) - before == {Path("out"), Path("other")}


def test_a_file_system_without_locks_is_no_obstacle(study, monkeypatch):
    def unsupported(*args):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr("fcntl.flock", unsupported)
    assert study.fit().exit_code == 0
    assert not list(Path().glob(".*"))


def test_the_checkpoint_is_in_the_folder_if_only_that_can_be_written(study, monkeypatch):
    Path("out").mkdir()
    access = os.access
    monkeypatch.setattr(os, "access", lambda path, mode: path != Path.cwd() and access(path, mode))
    with monkeypatch.context() as patch:
        patch.setattr("neurosir.cli.fitting.write_maps", lambda *args: sys.exit(137))
        assert study.fit().exit_code == 137
    assert not Path("out.checkpoint").exists()
    monkeypatch.setattr(sampling, "advance_chains", lambda *args: pytest.fail("Sampling began again."))
    assert study.fit().exit_code == 0
    assert [file.name for file in Path("out").glob(".*")] == [".neurosir-files"]


def test_names_that_would_be_taken_for_others_are_refused(study):
    assert study.fit("--out", "", "--overwrite").exit_code == 2
    assert run("predict", "out", "people.csv", "--images", PATTERN, "--out", "new/").exit_code == 2
