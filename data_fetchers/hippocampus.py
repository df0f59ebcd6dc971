"""HippUnfold's hippocampal templates."""

from neurosir import formats
from neurosir.formats.base import PathLike
from neurosir.spaces import Atlas, Joined, Surface

from .dataset import Dataset, check_choice
from .download import Remote, fetch

TEMPLATEFLOW = "khanlab/hippunfold-templateflow/88c96348233b3264383fac9d76a3606819216a07"
HIPPUNFOLD = "khanlab/hippunfold/544fdb6e37eb42567b1ad3c7f4901a180bdb19b8"
ATLASES = "khanlab/hippunfold-atlases/679f5d1525a82dbbd4327c265a15b5729a32f263"
MNI = "tpl-MNI152NLin2009cAsym/tpl-MNI152NLin2009cAsym"
MULTIHIST = "tpl-multihist7/tpl-multihist7"
VERSIONS = {"0p5mm": 1, "1mm": 1, "2mm": 1, "8k": 2, "2k": 2}
FILES = {
    (1, "folded"): (TEMPLATEFLOW, MNI + "_hemi-{hemi}_space-T1w_den-{den}_label-hipp_midthickness.surf.gii"),
    (1, "flat"): (
        HIPPUNFOLD,
        "hippunfold/resources/unfold_template_hipp/tpl-avg_space-unfold_den-{den}_midthickness.surf.gii",
    ),
    (1, "labels"): (TEMPLATEFLOW, "hemi-{hemi}_den-{den}_label-hipp_subfields.label.gii"),
    (2, "flat"): (
        ATLASES,
        MULTIHIST + "_hemi-{hemi}_space-unfold_den-{den}_label-hipp_midthickness.surf.gii",
    ),
    (2, "labels"): (ATLASES, MULTIHIST + "_hemi-{hemi}_den-{den}_label-hipp_dseg.label.gii"),
}
SHA256 = {
    "0p5mm flat L": "cf15bfb4a059c7e258de7e7d032fa361d2f81f2ab459a2e6ba9247f0d6274da5",
    "0p5mm flat R": "cf15bfb4a059c7e258de7e7d032fa361d2f81f2ab459a2e6ba9247f0d6274da5",
    "0p5mm folded L": "38543cbb7d119635b8c8604cf84f7fa7afb613473788303e40ddf059c900dda0",
    "0p5mm folded R": "dc3925e5f3d30726502710bf36ae4c9e07d32fd59cf4f81ac1d964e6e7aac830",
    "0p5mm labels L": "67ea2a3b67d290e200b2778d1eb77d078eaca8ac566ed325580eea1234ec6c29",
    "0p5mm labels R": "4e9cbce89b614424398934e01942e9eee935c3cb5ff5ebcbc3877a28a959c34b",
    "1mm flat L": "77b4a6c98758f47ab40d0ab6cc65fc9fb52dbf20a87f796d9188f2afae277f9c",
    "1mm flat R": "77b4a6c98758f47ab40d0ab6cc65fc9fb52dbf20a87f796d9188f2afae277f9c",
    "1mm folded L": "dc2967acc73b9dca49534c545f084e9648ede8b4cc1828164a04ac7baba741e7",
    "1mm folded R": "f79d4553321e3695667f18b07345ce13713f6d9d6414bdbfe2cbd818f8d1f275",
    "1mm labels L": "a114226df9d9ae4627419c1a160409149fac8cadb27e0f3253d0933c93dc3858",
    "1mm labels R": "292d2413b79fca2495d461b47de9bb093e02c810e13dec4f2f41b08dd15d57b8",
    "2k flat L": "79198cce55d2c5c19aa5d621eb773421ccb152c79a69412b091c8bf84cd10166",
    "2k flat R": "79198cce55d2c5c19aa5d621eb773421ccb152c79a69412b091c8bf84cd10166",
    "2k labels L": "3352187a53159f47702bc80565badf4574cc236cb41787c72e9440efa8c461f9",
    "2k labels R": "5f4d5fdb3c09d2672556e164dba3ae94974156cb8193733a790ad46036ea4925",
    "2mm flat L": "48b62d34feed251b6f97f7d75093cfe38663dc3b8e2072df8d4452a3ea34c2cc",
    "2mm flat R": "48b62d34feed251b6f97f7d75093cfe38663dc3b8e2072df8d4452a3ea34c2cc",
    "2mm folded L": "4fdbd63187a25c6c6a7a2c3ca2126bf3d8caa949cb36c78e49fc047035a3aa6f",
    "2mm folded R": "e38e1117a60fc514511a5241587ecab6e86671a83bfc69f9c8ece7a12e9e6513",
    "2mm labels L": "dbd148fc3ec15e7ad8b854d70d04944f5b4a015f4067266a60903db587337412",
    "2mm labels R": "df85152f624fd7936a2e3d7500be5fc8f5accf0ab229e7142d31b46ad79fd7f4",
    "8k flat L": "76e8c23fe8c32782fab2aae74310bc5e5d3261d3dc261fdc6f1295b406a98ffb",
    "8k flat R": "76e8c23fe8c32782fab2aae74310bc5e5d3261d3dc261fdc6f1295b406a98ffb",
    "8k labels L": "a6d53f94bfd724e054d2be312f37b43edf21d6a749b3c30114000fdbc0f7229c",
    "8k labels R": "0830412da6f587b1df42f40d809450c60fc891dfb893e89e03a3cc4e50731e40",
}
CITATIONS = (
    "DeKraker J, Haast RAM, Yousif MD, et al. (2022). Automated hippocampal unfolding for morphometry and "
    "subfield segmentation with HippUnfold. eLife 11, e77945. doi:10.7554/eLife.77945",
    "DeKraker J, Palomero-Gallagher N, Kedo O, et al. (2023). Evaluation of surface-based hippocampal "
    "registration using ground-truth subfield definitions. eLife 12, RP88404. doi:10.7554/eLife.88404",
)
TERMS = "HippUnfold's templates are under the MIT licence (Khan Computational Imaging Lab)."


def _remote(density: str, role: str, hemi: str) -> Remote:
    repository, pattern = FILES[VERSIONS[density], role]
    return Remote(repository, pattern.format(hemi=hemi, den=density), SHA256[f"{density} {role} {hemi}"])


def _side(density: str, hemi: str, data_dir: PathLike | None) -> Surface:
    flat, faces = fetch(_remote(density, "flat", hemi), formats.read_mesh, data_dir)
    coords = flat
    if VERSIONS[density] == 1:
        coords, faces = fetch(_remote(density, "folded", hemi), formats.read_mesh, data_dir)
    labels, names = fetch(_remote(density, "labels", hemi), formats.read_labels, data_dir)
    atlas = Atlas(labels, {label: name for label, name in names.items() if label in labels})
    return Surface(coords, faces, hemi=hemi, flat=flat, atlas=atlas)


def fetch_hippocampus_template(
    density: str = "0p5mm", *, hemi: str | None = None, data_dir: PathLike | None = None
) -> Dataset:
    """A hippocampal surface with its unfolded coordinates and subfields.

    Parameters
    ----------
    density : str
        As in your files' ``den-``. HippUnfold v1 has "0p5mm", "1mm" and "2mm" (7262, 2004 and 419 vertices),
        folded in MNI space. v2 has "8k" and "2k" (8192 and 2048); there the surface is the unfolded sheet, so
        areas are those of unfolded space.
    hemi : "L" or "R", optional
        One side as a `Surface`. By default both, as a `Joined` space.
    data_dir : path, optional
        Where to keep the files.
    """
    check_choice("density", density, list(VERSIONS))
    check_choice("hemi", hemi, ["L", "R", None])
    sides = {side: _side(density, side, data_dir) for side in hemi or "LR"}
    return Dataset(sides[hemi] if hemi else Joined(sides), CITATIONS, TERMS)
