# %% [markdown]
# # Volumes
#
# This tutorial goes from one NIfTI file for each person to NIfTI maps of the effect, as in a study of
# voxel-based morphometry. The mask is nilearn's ICBM152 grey matter, which at a coarse 6 mm fills most of
# the brain. The people are simulated. Files go to `tutorial-output/volumes`.

# %%
from pathlib import Path

import numpy as np
import pandas as pd
from nilearn.datasets import load_mni152_template

import neurosir as ns

out = Path("tutorial-output/volumes")
(out / "images").mkdir(parents=True, exist_ok=True)

# %% [markdown]
# ## Simulated files
#
# This cell stands in for your preprocessing. It leaves a mask, a table and 250 images. The score depends on
# three patches of the image.

# %%
grey = ns.datasets.load_grey_matter_mask(resolution=6).space
grey.to_image(np.ones(grey.size)).to_filename(out / "mask.nii.gz")

population = ns.simulate.Population(grey, effect="blobs", r2=0.8, random_state=0)
rows = []
for number, (image, score) in enumerate(population.people(250), 1):
    rows.append({"participant_id": f"sub-{number:03d}", "score": score})
    grey.to_image(image).to_filename(out / "images" / f"sub-{number:03d}_gm.nii.gz")
pd.DataFrame(rows).to_csv(out / "participants.csv", index=False)

# %% [markdown]
# ## Read the study
#
# The mask is the space. Every image must be on its voxel grid; nothing is resampled. Each file is checked
# now, before any sampling, and a study too large for memory is streamed.

# %%
space = ns.Volume(out / "mask.nii.gz")
pattern = str(out / "images" / "{participant_id}_gm.nii.gz")
cohort = ns.Cohort.from_table(out / "participants.csv", pattern, space, outcome="score")
print(cohort.shape)

# %% [markdown]
# ## Fit
#
# Voxels are first grouped into connected superpixels that share an effect, without a look at the outcome.
# Their number, and not the number of voxels, sets the time that sampling takes and the finest detail of the
# map. The default for a brain is 1,500; 600 are enough for a 6 mm mask.

# %%
model = ns.SIRRegressor(n_superpixels=600, random_state=0).fit(cohort, cohort.outcome)
print(model.convergence_message())

# %% [markdown]
# The slices go through the outlined clusters, with the left on the left. `background` may be on any grid.

# %%
truth = population.coef / space.areas
figure = ns.plotting.plot_fit(model, truth=truth, outcome="score", background=load_mni152_template(2))
figure.savefig(out / "maps.png")
figure

# %% [markdown]
# ## Regions in millimetres
#
# `area` is in mm³, and `x`, `y` and `z` are a region's centre in the coordinates of the mask, here MNI. The
# signs are right. The sizes are rougher, and an interval can miss the true sum: a region may be credited with
# some of the effect around it.

# %%
regions = model.regions()
regions["truth"] = np.bincount(model.region_map(), population.coef)[regions["region"]]
print(regions[["region", "area", "x", "y", "z", "mean", "low", "high", "truth"]].round(1))

# %% [markdown]
# ## Maps for a viewer
#
# `effect_` is per mm³, so its values are small but do not depend on the voxel size. `coef_` is per voxel.

# %%
space.to_image(model.effect_).to_filename(out / "effect.nii.gz")
space.to_image(model.pip_).to_filename(out / "pip.nii.gz")

# %% [markdown]
# The command line does the same, and adds a report. From `tutorial-output/volumes`:
#
#     neurosir fit participants.csv --images 'images/{participant_id}_gm.nii.gz' --mask mask.nii.gz \
#         --outcome score --superpixels 600 --out results
