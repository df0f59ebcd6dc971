"""The space of a HippUnfold cohort: its mean mesh, unfolded mesh and subfields."""

from pathlib import Path
from typing import Any

import numpy as np

from neurosir import formats, spaces
from neurosir.cohort.hippunfold_files import Output, commonest, pick
from neurosir.cohort.messages import people, refuse
from neurosir.errors import InputError

MESH_PEOPLE = 20
"""The mesh is the mean of at most this many people's."""


def build_space(geometry: list[list[Output]], measures: list[str], hemis: list[str], notes: list[str]) -> Any:
    """The space, from each person's files in the order of their IDs."""
    sides = {hemi: _surface(geometry, hemi, notes) for hemi in hemis}
    if measures != ["thickness"]:
        return spaces.Joined(sides, measures=measures)
    return spaces.Joined(sides) if len(sides) > 1 else sides[hemis[0]]


def check_sheet(geometry: list[list[Output]], part: Any) -> None:
    """Refuse a folder whose mesh is not that of a given space. Equal vertex counts do not show that it is."""
    for path in _sample(geometry, part.hemi, "midthickness", "space"):
        try:
            faces = formats.read_mesh(path)[1]
        except InputError:
            continue  # the maps do not need this person's mesh
        if isinstance(part.space, spaces.Surface) and not _same_triangles(faces, part.space.faces):
            raise InputError(f"{path} has other triangles than the space. Is it another label or density?")
        return


def _same_triangles(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether two meshes join the same vertices, in whatever order and winding."""
    if np.array_equal(first, second):
        return True
    first, second = (np.unique(np.sort(faces, axis=1), axis=0) for faces in (first, second))
    return np.array_equal(first, second)


def _surface(geometry: list[list[Output]], hemi: str, notes: list[str]) -> Any:
    """One side's mean mesh, with its unfolded coordinates and subfields if the folder has them."""
    meshes = _read_meshes(_sample(geometry, hemi, "midthickness", "space"), hemi, notes)
    first, (_, faces) = next(iter(meshes.items()))
    refuse(
        [
            f"{path} has other triangles than {first}, so their vertices do not correspond."
            for path, (_, other) in meshes.items()
            if not _same_triangles(other, faces)
        ]
    )
    coords = spaces.procrustes_mean([points for points, _ in meshes.values()])
    notes.append(f"The hemi-{hemi} mesh is the Procrustes mean of the midthickness of {people(len(meshes))}.")
    unfolded = (
        pick(own, hemi, "midthickness", space=name) for own in geometry for name in ("unfold", "unfolded")
    )
    flat = next((path for path in unfolded if path), None)
    if flat is None:
        notes.append(f"The folder has no unfolded hemi-{hemi} mesh, so there is no flat map.")
    atlas = _subfields(_sample(geometry, hemi, "subfields", "atlas", "space"), len(coords))
    return spaces.Surface(coords, faces, hemi=hemi, flat=flat, atlas=atlas)


def _read_meshes(paths: list[Path], hemi: str, notes: list[str]) -> dict[Path, tuple[np.ndarray, np.ndarray]]:
    """The meshes that can be read. The mean does not need any one of them."""
    meshes, problems = {}, []
    for path in paths:
        try:
            meshes[path] = formats.read_mesh(path)
        except InputError as error:
            problems.append(str(error))
    if not meshes:
        refuse([f"Nobody has a usable hemi-{hemi} midthickness.surf.gii to build the mesh from.", *problems])
    if problems:
        notes.append(f"The hemi-{hemi} midthickness of {people(len(problems))} is damaged and was not used.")
    return meshes


def _sample(geometry: list[list[Output]], hemi: str, suffix: str, *entities: str) -> list[Path]:
    """Files of one kind from people spread evenly over the sorted IDs, all alike in ``entities``."""
    files = [
        file
        for own in geometry
        for file in own
        if file.suffix == suffix
        and file.entities.get("hemi") == hemi
        and "unfold" not in file.entities.get("space", "")
    ]
    for entity in entities:
        value = commonest(files, entity, ("T1w", "T2w", "corobl", "multihist7", "bigbrain"))
        files = [file for file in files if file.entities.get(entity) == value]
    count = min(MESH_PEOPLE, len(files))
    return [files[i * len(files) // count].path for i in range(count)]


def _subfields(paths: list[Path], size: int) -> Any:
    """The label that most people have at each vertex, or None without label files."""
    if not paths:
        return None
    read = [formats.read_labels(path) for path in paths]
    refuse(
        [
            f"{path} has {labels.size} labels, but the mesh has {size} vertices."
            for path, (labels, _) in zip(paths, read, strict=True)
            if labels.shape != (size,)
        ]
    )
    stacked = np.stack([labels for labels, _ in read])
    values = np.unique(stacked)
    votes = np.stack([(stacked == value).sum(axis=0) for value in values])
    return spaces.Atlas(
        values[votes.argmax(axis=0)], {key: name for _, names in read for key, name in names.items()}
    )
