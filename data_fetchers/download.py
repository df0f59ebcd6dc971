"""Files from public repositories, pinned to a commit, checked and cached."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import filelock
import pooch

from neurosir.errors import InputError
from neurosir.formats.base import PathLike, reading

GITHUB = "https://raw.githubusercontent.com"


class DownloadError(InputError):
    """A file could not be fetched, or is not the one that was expected."""


@dataclass(frozen=True)
class Remote:
    """A file at ``repository`` ("owner/name/commit"), with its SHA-256 if that is known."""

    repository: str
    path: str
    sha256: str | None = None


def cache_folder(data_dir: PathLike | None) -> Path:
    """``data_dir``, else ``$NEUROSIR_DATA``, else the user's cache folder."""
    return Path(
        data_dir or os.environ.get("NEUROSIR_DATA") or pooch.os_cache("neurosir") / "data"
    ).expanduser()


def mirror() -> str | None:
    """The address in ``$NEUROSIR_MIRROR``, which then stands in for every source."""
    return os.environ.get("NEUROSIR_MIRROR", "").rstrip("/") or None


def set_aside(file: Path) -> Path:
    """Rename a download, so that a proxy's login page, say, does not stay in the cache as the file."""
    return file.replace(file.with_name(f"{file.name}.unreadable"))


def _share(name: str, action: str, _: object) -> None:
    """Let those who may read the cache's folder read a new file, which pooch keeps to its owner."""
    if action != "fetch":
        with suppress(OSError):
            Path(name).chmod(Path(name).parent.stat().st_mode & 0o644)


@contextmanager
def one_at_a_time(folder: Path, name: str) -> Iterator[None]:
    """Wait until no other process downloads `name` to the folder. A read-only cache needs no lock."""
    with ExitStack() as held:
        with suppress(OSError):
            held.enter_context(
                filelock.FileLock(folder / f".{name}.lock", mode=0o666, fallback_to_soft=False)
            )
        yield


def fetch[T](remote: Remote, read: Callable[[Path], T], data_dir: PathLike | None) -> T:
    """Download a file unless the cache has it, and return what ``read`` makes of it."""
    url = f"{mirror() or GITHUB}/{remote.repository}/{remote.path}"
    file = cache_folder(data_dir) / remote.repository / remote.path
    try:
        pooch.retrieve(url, remote.sha256, fname=file.name, path=file.parent, processor=_share)
    except ValueError as error:
        raise DownloadError(f"{url} was not kept: {error}") from error
    except OSError as error:
        raise DownloadError(
            f"{url} could not be fetched: {error}\nYou can download it elsewhere and save it as {file}."
        ) from error
    try:
        with reading(file):
            return read(file)
    except InputError:
        if remote.sha256 is None:
            set_aside(file)
        raise
