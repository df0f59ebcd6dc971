"""The manual's links resolve, it lists the public names, and its recipes and examples run."""

import re
import shlex
import types
from pathlib import Path
from urllib.parse import unquote

import nibabel as nib
import numpy as np
import pytest
from scipy import ndimage
from typer.testing import CliRunner

import neurosir as ns
from neurosir import formats
from neurosir.cli.app import app
from neurosir.formats import readers
from neurosir.spaces import patches

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("tutorials/*.md")]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def blocks(page, language):
    return [
        code for kind, code in FENCE.findall((ROOT / "docs" / page).read_text("utf-8")) if kind == language
    ]


def anchors(page):
    """GitHub's: lower case, without punctuation, and numbered when a heading repeats."""
    headings = re.findall(r"^#+ (.+)", FENCE.sub("", page.read_text("utf-8")), re.MULTILINE)
    slugs = [re.sub(r"[^\w\- ]", "", heading.strip().lower()).replace(" ", "-") for heading in headings]
    return {f"{slug}-{k}" if k else slug for slug in slugs for k in range(slugs.count(slug))}


def broken_links(page):
    prose = re.sub(r"`[^`\n]*`", "", FENCE.sub("", page.read_text("utf-8")))
    for link in re.findall(r'(?:\]\(|src="|href=")(?!\w+:)([^)"\s]+)', prose):
        name, _, anchor = unquote(link).partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield link


@pytest.mark.parametrize("page", sorted([*PAGES, *ROOT.glob("tutorials/*.py")]), ids=lambda page: page.name)
def test_links_resolve(page):
    assert list(broken_links(page)) == []


def test_broken_links_are_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# A `b`, c\n[1](#a-b-c) [2](page.md#d) [3](gone.md) [4](https://example.org) `[5](x)`")
    assert list(broken_links(page)) == ["page.md#d", "gone.md"]


def test_the_api_page_lists_every_public_name():
    code = " ".join(re.findall(r"`([^`\n]+)`", (ROOT / "docs/api.md").read_text("utf-8")))
    modules = ns, ns.priors, ns.plotting, ns.simulate, ns.datasets, formats
    assert {name for module in modules for name in module.__all__} - set(re.findall(r"\w+", code)) == set()


def write_surface_files(side, hemi, ids, maps):
    fs, mesh = f"{hemi.lower()}h", (side.coords, side.faces)
    formats.write_mesh(f"template/hemi-{hemi}_midthickness.surf.gii", *mesh, hemi)
    formats.write_mesh(f"subjects/fsaverage/surf/{fs}.white", *mesh)
    for name in f"template/hemi-{hemi}_atlas.label.gii", f"subjects/fsaverage/label/{fs}.aparc.annot":
        formats.write_labels(name, side.atlas.labels, side.atlas.names)
    cortex = [f"{vertex} 0 0 0 0" for vertex in range(8, side.size)]
    Path(f"subjects/fsaverage/label/{fs}.cortex.label").write_text(
        "\n".join(["#", str(len(cortex)), *cortex])
    )
    nib.MGHImage(maps.T[:, None, None], np.eye(4)).to_filename(f"{fs}.thickness.stack.mgh")
    faces = [f"Face {i} {a} {b} {c}" for i, (a, b, c) in enumerate(side.faces + 1, 1)]
    vertices = [f"Vertex {i} {x} {y} {z}" for i, (x, y, z) in enumerate(side.coords, 1)]
    for who, values in zip(ids, maps, strict=True):
        formats.write_map(f"surf/{who}_hemi-{hemi}_thickness", values, kind="gifti", hemi=hemi)
        formats.write_map(f"subjects/{who}/surf/{fs}.thickness.fwhm10.fsaverage", values, kind="mgh")
        stem = f"derivatives/hippunfold/{who}/surf/{who}_hemi-{hemi}_space-T1w_den-2mm_label-hipp"
        formats.write_map(f"{stem}_thickness", values, kind="gifti", hemi=hemi)
        formats.write_mesh(f"{stem}_midthickness.surf.gii", *mesh, hemi)
        lines = [f"{v} {{Jfeature=({x} 0 0 0 0 0 1)}}" for v, x in zip(vertices, values, strict=True)]
        Path(f"mfiles/{who}_{hemi}Hippo_60k_std_par_flowed_jfeat.m").write_text("\n".join(lines + faces))
        matrix = ndimage.zoom(values.reshape(10, 10), (10, 15), order=1)
        np.savetxt(f"matrices/{who}_{hemi}.txt", matrix, "%.3f")


def write_other_files(left, ids, maps):
    mesh = left.coords, left.faces
    formats.write_mesh("enigma/atlas_17.m", *mesh)
    formats.write_mesh("enigma/atlas_53.m", mesh[0] * [-1, 1, 1], mesh[1][:, ::-1])
    formats.write_mesh("vtk/template.vtk", *mesh)
    models = [
        nib.cifti2.BrainModelAxis.from_surface(range(8, 100), 100, f"Cortex{s}") for s in ("Left", "Right")
    ]
    axes = nib.cifti2.ScalarAxis(["thickness"]), models[0] + models[1]
    arrays = "POINT_DATA 100\n" + "SCALARS {} float\nLOOKUP_TABLE default\n{}\n" * 2
    points, triangles = (
        "\n".join(" ".join(map(str, row)) for row in x) for x in (mesh[0], np.insert(mesh[1], 0, 3, 1))
    )
    polydata = f"POINTS 100 float\n{points}\nPOLYGONS {len(mesh[1])} {4 * len(mesh[1])}\n{triangles}\n"
    for who, (first, second) in zip(ids, maps, strict=True):
        nib.Cifti2Image(np.r_[first[8:], second[8:]][None], axes).to_filename(
            f"cifti/{who}_thickness.dscalar.nii"
        )
        for number, values in ((17, first), (53, second)):
            formats.write_map(f"enigma/{who}/thick_{number}", values, kind="raw")
            formats.write_map(f"enigma/{who}/LogJacs_{number}", values**2, kind="raw")
        data = arrays.format("area", " ".join(map(str, second)), "thickness", " ".join(map(str, first)))
        Path(f"vtk/{who}.vtk").write_text(
            f"# vtk DataFile Version 3.0\n\nASCII\nDATASET POLYDATA\n{polydata}{data}"
        )


def write_volumes(ids):
    affine = nib.affines.from_matvec(3 * np.eye(3), [-18, -18, -18])
    ball = np.linalg.norm(np.indices((13, 13, 13)) - 6, axis=0) < 5.5
    shell = ball & ~ndimage.binary_erosion(ball)
    maps = ndimage.gaussian_filter(np.random.default_rng(0).random((13, 13, 13, len(ids))), (1, 1, 1, 0))
    images = {"vbm/mask": ball, "vbm/template": maps.mean(axis=3), "first/L_Hipp_mask": shell}
    for name, values in (images | {"first/L_Hipp": maps * shell[..., None]}).items():
        nib.Nifti1Image(values.astype(np.float32), affine).to_filename(f"{name}.nii.gz")
    for row, who in enumerate(ids):
        nib.Nifti1Image(maps[..., row], affine, dtype=np.uint8).to_filename(f"vbm/mwp1{who}.nii")


def write_study():
    """Twenty simulated people in every layout of howto.md, in the working directory."""
    for name in ("mfiles", "matrices", "cifti", "vbm", "first"):
        Path(name).mkdir()
    table = ns.simulate.diagnosis_cohort(20).table
    table.to_csv("participants.tsv", sep="\t", index=False)
    ids = list(table["participant_id"])
    Path("ids.txt").write_text("\n".join(ids))
    sides = {hemi: ns.simulate.hippocampus(hemi, (10, 10)) for hemi in "LR"}
    people = ns.simulate.Population(ns.Joined(sides), smoothness=0.3, measurement_noise=0.1, random_state=0)
    maps = 2 + people.sample(20)[0].reshape(20, 2, 100) / 5
    for k, (hemi, side) in enumerate(sides.items()):
        write_surface_files(side, hemi, ids, maps[:, k])
    write_other_files(sides["L"], ids, maps)
    write_volumes(ids)


@pytest.fixture(scope="module")
def recipe_files(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("recipes"))
        write_study()
    return folder


RECIPES = [shlex.split(code.replace("\\\n", ""))[1:] for code in blocks("howto.md", "sh")]


@pytest.mark.parametrize("words", RECIPES, ids=lambda words: words[3])
def test_recipes_run(words, recipe_files, tmp_path, monkeypatch):
    monkeypatch.chdir(recipe_files)
    # Drawing takes most of a small run's time, and has its own tests.
    monkeypatch.setattr("neurosir.cli.report_files.write_report_files", lambda folder, subject: None)
    quick = ["--max-sweeps", "40", "--chains", "2", "--superpixels", "50", "--jobs", "1"]
    result = CliRunner().invoke(app, [*words, *quick, "--out", str(tmp_path / "out")], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    model = ns.load(tmp_path / "out/model.nc")
    assert model.posterior_.n_people == 20 and np.isfinite(model.effect_).all() and model.effect_.any()


def example(number):
    module = types.ModuleType("example")
    exec(
        compile(blocks("extending.md", "python")[number], "extending.md", "exec", dont_inherit=True),
        vars(module),
    )
    return module


@pytest.mark.parametrize("estimator", [ns.SIRRegressor, ns.SIRClassifier])
def test_the_example_prior_recovers_a_map_of_patches(estimator):
    space, rng = ns.Grid((6, 6)), np.random.default_rng(0)
    coef = np.array([0.3, 0, -0.3, 0])[patches(space.graph, 4)]
    X = rng.standard_normal((400, 36))
    y = X @ coef + rng.standard_normal(400)
    model = estimator(space, prior=example(0).Patches(count=4), random_state=0, verbose=0)
    model.fit(X, y > 0 if estimator is ns.SIRClassifier else y)
    assert model.converged_ and len(np.unique(model.coef_)) == 4
    np.testing.assert_allclose(model.coef_, coef, atol=0.1)
    assert set(model.regions()["sign"]) == {-1, 1}


def test_the_example_format_is_read(tmp_path, monkeypatch):
    monkeypatch.setitem(readers.ENDINGS, example(1), (".asc",))
    path = tmp_path / "lh.thickness.asc"
    path.write_text("0 0 0 0 2.5\n1 0 0 1 3.0\n")
    assert ns.Cohort([path], space=ns.Grid((2,))).shape == (1, 2)
    assert formats.read_maps(path).values.tolist() == [[2.5, 3.0]]
    path.write_text("0 2.5\n")
    with pytest.raises(ns.InputError, match=r"lh\.thickness\.asc has 2 columns"):
        formats.read_maps(path)


def test_the_limits_of_each_prior_are_those_of_the_code():
    rows = re.findall(
        r"^\| (`.+`) \| ([\d,]+) \| ([\d,]+) \|", (ROOT / "docs/limits.md").read_text("utf-8"), re.M
    )
    stated = {name: tuple(limits) for names, *limits in rows for name in re.findall(r"`(.+?)`", names)}
    priors = map(ns.priors.as_prior, ns.priors.PRIORS)
    assert stated == {prior.name: (f"{prior.unit_limit:,}", f"{prior.max_sweeps:,}") for prior in priors}
