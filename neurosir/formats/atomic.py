"""Results appear whole or not at all, and replace earlier ones only when asked."""

import errno
import itertools
import os
import shutil
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..errors import InputError
from .base import PathLike

# Lists the files of a result, so that the next one can tell them from the user's.
RECORD = ".neurosir-files"
SCRATCH = ".neurosir-partial-"


def _scratch(folder: Path, target: PathLike) -> Path:
    """A hidden folder on the target's file system. Making it shows early that writing will work."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        return Path(tempfile.mkdtemp(prefix=SCRATCH, dir=folder))
    except OSError as error:
        raise InputError(f"{target} cannot be written: {error.strerror} ({folder}).") from error


@contextmanager
def _naming(target: PathLike) -> Iterator[None]:
    """The system does not say which disk is full."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            error.filename = os.fspath(target)
        raise


def _exists_error(path: PathLike) -> InputError:
    return InputError(f"{path} already exists. Choose another name, or ask to overwrite it (--overwrite).")


def _is_stream(path: Path) -> bool:
    """Renaming a file to such a name would not write to the stream, and might replace it."""
    return path == Path("-") or path.parent == Path("/dev") or (path.exists() and not path.is_file())


@contextmanager
def atomic_file(path: PathLike, *, overwrite: bool = False) -> Iterator[Path]:
    """Yield a temporary path of the same name, and move that file to ``path`` if the block succeeds.

    Raises
    ------
    InputError
        Before the block runs, if ``path`` exists and ``overwrite`` is false, or it cannot be written.
    """
    target = Path(path)
    if target.is_dir():
        raise InputError(f"{path} is a folder, but a file is to be written there.")
    if _is_stream(target):
        raise InputError(f"{path} stands for a pipe or a device. Give the name of a file to write.")
    if os.path.lexists(target) and not overwrite:
        raise _exists_error(path)
    scratch = _scratch(target.parent, path)
    try:
        with _naming(path):
            yield scratch / target.name
        if os.path.lexists(target) and not overwrite:
            raise _exists_error(path)
        if target.is_file():
            shutil.copymode(target, scratch / target.name)
        (scratch / target.name).replace(target)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def atomic_directory(path: PathLike, *, overwrite: bool = False) -> Iterator[Path]:
    """Yield an empty temporary folder, whose files move to ``path`` if the block succeeds.

    With ``overwrite``, the files of the earlier result go and all others stay. One of those others whose
    name the result needs is renamed to ``kept-1_<name>``. After a failure ``path`` is as it was.

    Raises
    ------
    InputError
        Before the block runs, if ``path`` has content and ``overwrite`` is false, or it cannot be written.
    """
    target = Path(path).resolve()
    _check_directory(target, path, overwrite)
    scratch = _scratch(target if target.is_dir() else target.parent, path)
    new, old = scratch / "new", scratch / "old"
    try:
        new.mkdir()
        with _naming(path):
            yield new
        _check_directory(target, path, overwrite)
        (new / RECORD).write_text("".join(f"{name}\n" for name in _files(new)), "utf-8")
        if target.exists():
            _swap(new, target, old)
        else:
            new.rename(target)
        shutil.rmtree(old, ignore_errors=True)
    finally:
        if not _files(old):  # Otherwise undoing failed too, and this is the only copy of the earlier files.
            shutil.rmtree(scratch, ignore_errors=True)


def _check_directory(target: Path, path: PathLike, overwrite: bool) -> None:
    if not target.exists():
        return
    if not target.is_dir():
        raise InputError(f"{path} is a file, but a folder is to be written there.")
    if not overwrite and any(not entry.name.startswith(SCRATCH) for entry in target.iterdir()):
        raise _exists_error(path)


def _files(folder: Path) -> list[str]:
    return sorted(file.relative_to(folder).as_posix() for file in folder.rglob("*") if not file.is_dir())


def _recorded(target: Path) -> list[Path]:
    """The earlier result's files. A record that was edited cannot reach outside its folder."""
    record = target / RECORD
    if not record.is_file():
        return []
    listed = {record, *(target / name for name in record.read_text("utf-8", "replace").splitlines())}
    return sorted(
        file for file in listed if file.is_file() and file.resolve() == file and target in file.parents
    )


def _swap(new: Path, target: Path, old: Path) -> None:
    """Exchange the results by renaming, and undo every step if one fails."""
    done: list[tuple[Path, Path]] = []

    def move(source: Path, destination: Path) -> None:
        destination.parent.mkdir(parents=True, exist_ok=True)
        done.append((source, destination))
        source.rename(destination)

    earlier, renamed = _recorded(target), {}
    try:
        for file in earlier:
            move(file, old / file.relative_to(target))
        for name in _files(new):
            if blocker := _in_the_way(target, Path(name)):
                spare = (blocker.with_name(f"kept-{n}_{blocker.name}") for n in itertools.count(1))
                renamed[blocker] = next(file for file in spare if not os.path.lexists(file))
                move(blocker, renamed[blocker])
            move(new / name, target / name)
    except BaseException:
        for source, destination in reversed(done):
            if os.path.lexists(destination):
                destination.rename(source)
        raise
    for folder in sorted({file.parent for file in earlier} - {target}, reverse=True):
        with suppress(OSError):  # Only a folder that is now empty goes.
            folder.rmdir()
    for file, spare_name in renamed.items():
        warnings.warn(
            f"The result needs the name of your {file}, which is now {spare_name.name}.", stacklevel=1
        )


def _in_the_way(target: Path, name: Path) -> Path | None:
    """What stands where the result needs a file or one of its folders."""
    for folder in (target / parent for parent in reversed(name.parents)):
        if os.path.lexists(folder) and not folder.is_dir():
            return folder
    return target / name if os.path.lexists(target / name) else None
