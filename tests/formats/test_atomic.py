import errno
import os
from pathlib import Path

import pytest

from neurosir.errors import InputError
from neurosir.formats import atomic_directory, atomic_file
from neurosir.formats.atomic import RECORD


def contents(folder):
    files = (file for file in folder.rglob("*") if file.is_file() and file.name != RECORD)
    return {file.relative_to(folder).as_posix(): file.read_text() for file in files}


def publish(path, files, overwrite=False):
    with atomic_directory(path, overwrite=overwrite) as folder:
        for name, text in files.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(text)


def test_a_pipe_is_not_replaced_by_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    os.mkfifo("pipe")
    for name in ("pipe", "-"):
        with pytest.raises(InputError, match="a pipe or a device"), atomic_file(name, overwrite=True):
            pytest.fail("refused too late")
    assert Path("pipe").is_fifo()


def test_a_file_is_replaced_only_when_asked_and_whole(tmp_path):
    path = tmp_path / "new" / "a.tsv"
    with atomic_file(path) as temporary:
        temporary.write_text("first")
        assert not path.exists() and temporary.name == "a.tsv"
    with pytest.raises(InputError, match="already exists"), atomic_file(path):
        pytest.fail("refused too late")
    with pytest.raises(KeyboardInterrupt), atomic_file(path, overwrite=True) as temporary:
        temporary.write_text("half")
        raise KeyboardInterrupt
    assert contents(tmp_path) == {"new/a.tsv": "first"}
    path.chmod(0o600)
    with atomic_file(path, overwrite=True) as temporary:
        temporary.write_text("second")
    assert contents(tmp_path) == {"new/a.tsv": "second"} and path.stat().st_mode & 0o777 == 0o600


def test_a_file_that_appears_meanwhile_is_kept(tmp_path):
    with pytest.raises(InputError, match="already exists"), atomic_file(tmp_path / "a") as temporary:
        temporary.write_text("ours")
        (tmp_path / "a").write_text("theirs")
    assert contents(tmp_path) == {"a": "theirs"}


def test_an_empty_folder_is_used_and_a_full_one_refused(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    publish(".", {"a": "1"})
    for path, cause in [(".", "already exists"), ("a", "is a file"), ("a/b", "cannot be written")]:
        with pytest.raises(InputError, match=cause), atomic_directory(path):
            pytest.fail("refused too late")
    assert contents(tmp_path) == {"a": "1"}


def test_overwriting_replaces_our_files_and_keeps_the_users(tmp_path, recwarn):
    out = tmp_path / "out"
    publish(out, {"coef": "old", "stale/pip": "old", "figures/a": "old"})
    for name in ("notes", "figures/mine", "report", "tables"):
        (out / name).write_text("mine")
    new = {"coef": "new", "figures/b": "new", "report": "new", "tables/a": "new"}
    for renamed in (["kept-1_report.", "kept-1_tables."], []):
        recwarn.clear()
        publish(out, new, overwrite=True)
        assert [str(each.message).split()[-1] for each in recwarn] == renamed
        assert contents(out) == new | dict.fromkeys(
            ["notes", "figures/mine", "kept-1_report", "kept-1_tables"], "mine"
        )
    assert not (out / "stale").exists() and not list(tmp_path.rglob(".neurosir-partial*"))


def test_an_edited_record_deletes_nothing_outside(tmp_path):
    publish(tmp_path / "out", {"a": "1"})
    (tmp_path / "data").write_text("mine")
    (tmp_path / "out" / "link").symlink_to(tmp_path)
    (tmp_path / "out" / RECORD).write_text(f"../data\n{tmp_path / 'data'}\nlink/data\n")
    publish(tmp_path / "out", {"b": "2"}, overwrite=True)
    assert (tmp_path / "data").read_text() == "mine"


def test_a_failed_block_leaves_nothing(tmp_path):
    with pytest.raises(RuntimeError), atomic_directory(tmp_path / "out") as folder:
        (folder / "a").write_text("half")
        raise RuntimeError
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("failing_step", range(8))
def test_a_failure_at_any_step_leaves_the_earlier_result(tmp_path, monkeypatch, failing_step):
    publish(tmp_path, {"a": "old", "figures/b": "old"})
    (tmp_path / "c").write_text("mine")
    before, steps, rename = contents(tmp_path), iter(range(99)), Path.rename

    def flaky(source, destination):
        if next(steps) == failing_step:
            raise OSError("disk failed")
        return rename(source, destination)

    monkeypatch.setattr(Path, "rename", flaky)
    with pytest.raises(OSError, match="disk failed"):
        publish(tmp_path, {"a": "new", "figures/b": "new", "c": "new"}, overwrite=True)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("writing", [atomic_file, atomic_directory])
def test_a_full_disk_is_named(tmp_path, writing):
    with pytest.raises(OSError, match=r"No room.*result"), writing(tmp_path / "result"):
        raise OSError(errno.ENOSPC, "No room")
    assert not list(tmp_path.iterdir())
