"""Finding people's files in a HippUnfold output folder, of version 1 or 2."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from neurosir.cohort.messages import refuse, some
from neurosir.errors import InputError

VERTICES = {
    "hipp": {7262: "0p5mm", 2004: "1mm", 419: "2mm", 512: "512", 2048: "2k", 8192: "8k", 18432: "18k"},
    "dentate": {128: "512", 512: "2k", 2048: "8k", 4608: "18k"},
}
"""The density that a vertex count means, for each sheet."""
_NAME = re.compile(r"(sub-.*)_([A-Za-z0-9]+)\.(shape|surf|label)\.gii")
_SPACES = ("T1w", "T2w", "corobl")


@dataclass(frozen=True)
class Output:
    """A GIFTI file, with what its name says. ``suffix`` is a measure, ``midthickness`` or ``subfields``."""

    path: Path
    entities: dict[str, str]
    suffix: str
    kind: str

    @property
    def version(self) -> int:
        """Of a measure: version 2 keeps those in ``metric/``."""
        return 2 if self.path.parent.name == "metric" else 1


def find_root(folder: Path) -> Path:
    """The folder that holds ``sub-*``: version 1 puts it one level down."""
    for root in (folder / "hippunfold", folder):
        if root.is_dir() and any(entry.is_dir() for entry in root.glob("sub-*")):
            return root
    raise InputError(f"{folder} is not a HippUnfold output folder: it has no sub-* and no hippunfold/sub-*.")


def visit_folder(root: Path, who: str, session: str | None) -> Path:
    """Where a person's ``surf/`` is. Without a session, a person must have at most one."""
    for text in (who, session or ""):
        if re.search(r"[/\\\x00]", text):
            raise InputError(f"{who}: {text!r} cannot be part of a folder's name.")
    person = root / f"sub-{who.removeprefix('sub-')}"
    if session is not None:
        return person / f"ses-{session.removeprefix('ses-')}"
    visits = sorted(entry for entry in person.glob("ses-*") if entry.is_dir())
    if len(visits) > 1:
        raise InputError(
            f"{who} has the sessions {some(visit.name for visit in visits)}. Choose one with session=, "
            "or give the table a session_id column."
        )
    return visits[0] if visits else person


def list_outputs(visit: Path, label: str) -> list[Output]:
    """The files of one sheet in a visit's ``surf/`` and ``metric/``."""
    subject = (visit.parent if visit.name.startswith("ses-") else visit).name
    outputs = []
    for folder in (visit / "surf", visit / "metric"):
        for name in _names(folder):
            if name.startswith(f"{subject}_") and (found := _NAME.fullmatch(name)):
                entities = dict(pair.partition("-")[::2] for pair in found[1].split("_"))
                if entities.get("label", "hipp") == label:
                    outputs.append(Output(folder / name, entities, found[2], found[3]))
    return outputs


def _names(folder: Path) -> list[str]:
    try:
        return sorted(entry.name for entry in folder.iterdir())
    except FileNotFoundError, NotADirectoryError:
        return []
    except OSError as error:
        raise InputError(f"Cannot list {folder}: {error.strerror}.") from error


def choose_density(measured: Sequence[Sequence[Output]], ids: Sequence[str], density: str | None) -> str:
    """The density to read, given each person's files of the measures. Versions are never mixed."""
    if density == "native":
        raise InputError("den-native cannot be used: its vertices do not correspond between people.")
    usable = [[file for file in own if file.entities.get("den", "native") != "native"] for own in measured]
    versions: dict[int, list[str]] = {}
    for who, own in zip(ids, usable, strict=True):
        for version in {file.version for file in own if density in (None, file.entities["den"])}:
            versions.setdefault(version, []).append(who)
    if len(versions) > 1:
        raise InputError(
            f"The folder mixes HippUnfold v1 ({some(versions[1], 3)}) and v2 ({some(versions[2], 3)}), whose "
            "meshes and measures differ, so they cannot be pooled. Run one version on everyone."
        )
    counts = Counter(found for own in usable for found in {file.entities["den"] for file in own})
    there = some(f"{found} ({count})" for found, count in sorted(counts.items()))
    if not counts:
        raise InputError(
            "The folder has only den-native maps, whose vertices do not correspond between people."
        )
    if density is None and len(counts) > 1:
        raise InputError(f"The folder has several densities: {there}. Choose one with --density (density=).")
    if density is not None and density not in counts:
        raise InputError(f"The folder has no maps at density {density}, only at {there}.")
    return density or next(iter(counts))


def commonest(files: Iterable[Output], entity: str, preferred: Sequence[str] = _SPACES) -> str | None:
    """The value of an entity that most files have; a tie goes by ``preferred``, then by name."""
    counts = Counter(file.entities.get(entity) for file in files)
    rank = {value: i for i, value in enumerate(preferred)}
    return min(
        counts,
        key=lambda value: (-counts[value], rank.get(value or "", len(rank)), value or ""),
        default=None,
    )


def pick(files: Iterable[Output], hemi: str, suffix: str, **entities: str | None) -> Path | None:
    """The one file of a side with this suffix and these entities, if there is one."""
    found = [
        file.path
        for file in files
        if file.suffix == suffix
        and all(file.entities.get(key) == value for key, value in {"hemi": hemi, **entities}.items())
    ]
    if len(found) > 1:
        refuse(
            [f"Several files could be the {suffix} of hemi-{hemi}: {some(found)}. Use a pattern (--images)."]
        )
    return found[0] if found else None
