# %% [markdown]
# # A first fit
#
# Scalar-on-image regression explains one number for each person, such as a memory score, by that
# person's image. The result is a map of effects, and a map of how sure their signs are.
#
# All data here are simulated, so the answer is known. Files go to `tutorial-output/first-fit`.

# %%
from pathlib import Path

import numpy as np

import neurosir as ns

out = Path("tutorial-output/first-fit")
out.mkdir(parents=True, exist_ok=True)

# %% [markdown]
# ## A space and a study
#
# A space says where the columns of `X` lie and which are neighbours. This one is a 24 × 24 grid; a surface
# or a volume works the same way. The simulated score depends on three patches of the image, two with a
# positive effect and one with a negative effect.

# %%
space = ns.Grid((24, 24))
study = ns.simulate.study(space, n=400, effect="blobs", r2=0.8, random_state=0)
print(study.X.shape, study.y.shape)

# %% [markdown]
# ## Fit
#
# `SIRRegressor` is for scores and counts, and `SIRClassifier` for diagnoses. Four chains run until they
# agree. Check that they did before reading any map. The first fit after an install also compiles the sampler.

# %%
model = ns.SIRRegressor(space, random_state=0).fit(study.X, study.y)
print(model.convergence_message())

# %% [markdown]
# ## The maps
#
# `effect_` is the posterior mean effect. `pip_` is the probability of its likelier sign: 0.5 is no evidence,
# and the figure outlines the cells at 0.95 or more. Each true patch has an outlined core. Its rim is less
# sure, because neighbouring cells carry nearly the same information.

# %%
figure = ns.plotting.plot_fit(model, truth=study.coef / space.areas, outcome="score")
figure.savefig(out / "maps.png")
figure

# %% [markdown]
# ## The regions
#
# `regions()` lists the areas whose summed effect has a sure sign. `mean` is the change in the score when the
# image rises by 1 throughout the region, and `low` and `high` are its 95% limits.

# %%
regions = model.regions()
regions["truth"] = np.bincount(model.region_map(), study.coef)[regions["region"]]
print(regions[["region", "area", "mean", "low", "high", "probability", "truth"]].round(2))

# %% [markdown]
# ## New people
#
# The simulation's R² of 0.8 is about the most that any model can reach. The intervals are for a person's own
# score, so about 95% of new scores should fall inside them.

# %%
r2 = model.score(study.X_test, study.y_test)
low, high = model.predict_interval(study.X_test).T
covered = np.mean((low <= study.y_test) & (study.y_test <= high))
print(f"R² {r2:.2f}; {covered:.0%} of the new scores are inside their intervals")

# %% [markdown]
# ## Keep the model
#
# The file holds the draws, and no person's image or score. A loaded model gives the same maps and
# predictions.

# %%
model.save(out / "model.nc", overwrite=True)
loaded = ns.load(out / "model.nc")
print(loaded.predict(study.X_test[:3]).round(2), model.predict(study.X_test[:3]).round(2))

# %% [markdown]
# Next: [a hippocampal study](02_hippocampal_study.py), or [your own files](../docs/howto.md).
