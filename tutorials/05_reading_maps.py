# %% [markdown]
# # Reading PIP and weight maps
#
# An effect, or weight, says what an element adds to the prediction once all the others are known. That is not
# the same as where the disease is. Two simulated studies show what the maps can and cannot support. Files go
# to `tutorial-output/reading-maps`.

# %%
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import neurosir as ns

out = Path("tutorial-output/reading-maps")
out.mkdir(parents=True, exist_ok=True)

# %% [markdown]
# ## A weight is not an association
#
# An image has three squares. The left one follows the disease, and so does the right one, with much noise
# of its own. The middle one has nothing to do with the disease, but shares a nuisance with the left one, as
# two structures share the size of the head.

# %%
rng = np.random.default_rng(0)
n = 800
disease, nuisance, other = rng.standard_normal((3, n, 1, 1))
score = disease.ravel() + rng.normal(0, 0.5, n)

squares = {"diseased": np.s_[3:7, 2:6], "suppressor": np.s_[3:7, 9:13], "bystander": np.s_[3:7, 16:20]}
images = rng.normal(0, 0.5, (n, 10, 22))
images[:, *squares["diseased"]] += disease + nuisance
images[:, *squares["suppressor"]] += nuisance
images[:, *squares["bystander"]] += disease + 1.5 * other

model = ns.SIRRegressor(ns.Grid((10, 22)), random_state=0).fit(images, score)
print(model.convergence_message())

figure = ns.plotting.plot_fit(model, images, score, outcome="score")
figure.savefig(out / "suppressor.png")
figure

# %% [markdown]
# The middle square has a sure negative weight and no association. The model subtracts it to clean the
# nuisance out of the left square, which makes it a *suppressor*. The right square is the reverse. It varies
# with the score, but gets almost no weight, because the other two have already said what it could.

# %%
maps = {"effect": model.effect_, "pip": model.pip_, "t": model.association_map(images, score)}
means = pd.DataFrame(
    {
        kind: {name: values.reshape(10, 22)[at].mean() for name, at in squares.items()}
        for kind, values in maps.items()
    }
)
print(means.round(2))

# %% [markdown]
# ## Neighbours stand in for each other
#
# In a smooth image, neighbouring vertices are nearly copies. This simulated hippocampus has three patches
# with an effect, little measurement noise, and only 100 people.

# %%
space = ns.simulate.hippocampus("L")
study = ns.simulate.study(space, n=100, r2=0.45, smoothness=0.3, measurement_noise=0.05, random_state=0)
smooth = ns.SIRRegressor(space, n_superpixels=300, random_state=0).fit(study.X, study.y)
print(smooth.convergence_message())
print(f"Highest PIP of a vertex: {smooth.pip_.max():.2f}")

# %% [markdown]
# No vertex reaches 0.95, though the effect is real. The same happens between whole subfields. Sum the effect
# over the subiculum, and over the neighbouring CA fields, in every posterior draw:

# %%
posterior = smooth.posterior_
draws = posterior.superpixels.project(posterior.pooled["effect"]) * space.areas  # (draws, vertices)
subiculum = space.atlas.labels == 1
sums = pd.DataFrame({"Sub": draws[:, subiculum].sum(axis=1), "CA": draws[:, ~subiculum].sum(axis=1)})
sums["both"] = sums["Sub"] + sums["CA"]
print(sums.agg(["mean", "std"]).round(2))

figure, ax = plt.subplots(figsize=(3.6, 3.6), dpi=150, layout="constrained")
ax.scatter(sums["Sub"], sums["CA"], s=4, alpha=0.4, label="Posterior draws")
ax.axline((0, 0), slope=-1, color="black", linestyle="--", label="Total of 0")
ax.set(xlabel="Summed effect of the subiculum", ylabel="Summed effect of CA1 to CA4")
ax.legend()
figure.savefig(out / "neighbours.png")

# %% [markdown]
# The draws slope downwards: when one takes more of the effect, the other takes less. So the total has a
# smaller standard deviation than either part. The data are surer of the sum than of how to share it out.
#
# ## Coarser scales
#
# So ask about sums. `regions()` searches for areas whose sum is sure, and `effects_by` gives sums over sets
# that were fixed without the outcome. When no vertex is sure, the standard figure adds a row of regions.

# %%
figure = ns.plotting.plot_fit(smooth, truth=study.coef / space.areas, outcome="score")
figure.savefig(out / "scales.png")
figure

# %% [markdown]
# The same regions as a table, then the subfields and the whole hippocampus:

# %%
regions = smooth.regions()
print(regions[["area", "mean", "low", "high", "probability", "atlas"]].round(2).to_string())
print(smooth.effects_by("label")[["label", "mean", "low", "high", "pip"]].round(2))
print(smooth.effects_by("structure")[["mean", "low", "high", "pip"]].round(2))

# %% [markdown]
# The regions lie on true patches and have their signs, but their borders are rough. A coarser scale is not
# always surer: CA1 holds most of the blue patch and part of a red one, and its sum is unsure.
#
# ## What to write
#
# | You see | You can say | You cannot say |
# |---|---|---|
# | PIP ≥ 0.95 | Given the rest of the image, the weight has this sign. | The disease acts here. |
# | Weight and association agree | It varies with the outcome, and adds to the rest. | It is a cause. |
# | Weight, but no association | It helps to predict, perhaps as a suppressor. | It differs in patients. |
# | PIP near 0.5 | The data do not settle the sign. | There is no effect. |
# | A row of `regions()` | The area's summed effect has this sign. | Every vertex in it has an effect. |
#
# A PIP is a posterior probability, not a p-value. It rests on converged chains and on
# [the prior](04_priors.py).
