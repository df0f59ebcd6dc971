import hashlib
from pathlib import Path

import numpy as np
import pytest

from neurosir import datasets, formats
from neurosir.errors import InputError

DownloadError, Remote, fetch = datasets.DownloadError, datasets.download.Remote, datasets.download.fetch
REMOTE = Remote("owner/name/commit", "folder/a.txt", hashlib.sha256(b"right").hexdigest())


def test_a_file_is_downloaded_once_and_again_if_damaged(mirror, tmp_path):
    mirror.file(REMOTE).write_text("right")
    path = fetch(REMOTE, Path, tmp_path / "mine")
    assert tmp_path / "mine" in path.parents
    assert path.stat().st_mode == mirror.file(REMOTE).stat().st_mode & ~0o022
    assert fetch(REMOTE, Path.read_text, tmp_path / "mine") == "right"
    assert mirror.requests == ["/owner/name/commit/folder/a.txt"]
    path.write_text("rig")
    assert fetch(REMOTE, Path.read_text, tmp_path / "mine") == "right"


def test_a_wrong_checksum_keeps_nothing(mirror, tmp_path):
    mirror.file(REMOTE).write_text("wrong")
    with pytest.raises(DownloadError, match=r"a\.txt was not kept: SHA256"):
        fetch(REMOTE, Path.read_text, None)
    assert not [file for file in (tmp_path / "cache").rglob("*") if file.is_file()]


def test_a_failed_download_says_where_the_file_belongs():
    with pytest.raises(DownloadError, match=r"(?s)404.*save it as .*cache.*a\.txt"):
        fetch(REMOTE, Path.read_text, None)


def test_an_unreadable_file_without_a_checksum_is_fetched_anew(mirror):
    remote = Remote("owner/name/commit", "a.npy")
    mirror.file(remote).write_text("<html>Please log in</html>")
    with pytest.raises(InputError, match=r"a\.npy"):
        fetch(remote, formats.read_maps, None)
    np.save(mirror.file(remote), [1.0, 2.0])
    assert fetch(remote, formats.read_maps, None).values.tolist() == [[1, 2]]
