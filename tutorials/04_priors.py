# %% [markdown]
# # Choosing and comparing priors
#
# An image has more elements than a study has people, so many maps fit the data about equally well. The prior
# decides among them. Choose it before you see the results, and use others to check the finding.
#
# | Prior | Expects |
# |---|---|
# | `forest` (default) | Connected regions, round foci or curved zones; plus a diffuse part |
# | `stgp` | Smooth bumps that fade to zero |
# | `tloho` | Connected flat regions, most of them near zero |
# | `potts-dp`, `potts-py`, `potts-mfm`, `epa` | Clusters that share a coefficient, with no null cluster |
# | `ising`, `ising-gmrf`, `ising-dp` | Few non-zero elements, which tend to lie together |
#
# All data here are simulated. Files go to `tutorial-output/priors`.

# %%
from pathlib import Path

import neurosir as ns

out = Path("tutorial-output/priors")
out.mkdir(parents=True, exist_ok=True)

space = ns.Grid((16, 16))
study = ns.simulate.study(space, n=300, effect="blobs", r2=0.75, random_state=0)

# %% [markdown]
# ## What a setting means
#
# `explore_prior` draws from a prior alone. `Forest(regions=...)` is the range of the expected number of
# regions beyond the first, which `n_trees` counts, null or not.

# %%
trees = {}
for regions in [(1, 5), (1, 25)]:
    draws = ns.explore_prior(ns.priors.Forest(regions=regions), space, random_state=0)
    trees[regions] = draws.summary().loc["n_trees", ["mean", "low", "high"]]
    print(regions, trees[regions].round(1).to_dict())

# %% [markdown]
# ## One study under three priors
#
# `compare` fits each prior to everyone. `folds=None` skips its cross-validation, since this simulated study
# has a test set. With your own data, keep the folds.

# %%
model = ns.SIRRegressor(space, random_state=0)
comparison = ns.compare(model, ["forest", "stgp", "ising-gmrf"], study.X, study.y, folds=None)

table = comparison.table.set_index("prior")[["converged", "flagged_area"]]
for name, fitted in comparison.models.items():
    table.loc[name, "test_r2"] = fitted.score(study.X_test, study.y_test)
    table.loc[name, "map_error"] = ns.simulate.metrics.relative_map_error(study.coef, fitted.coef_)
print(table.round(2))

# %% [markdown]
# The three predict almost equally well, yet differ in how much they flag and in how near their maps are to
# the truth (a `map_error` of 0 is perfect, and 1 is no better than a map of zeros). Held-out scores can
# expose a bad prior, but they seldom tell which map is right.

# %%
figure = ns.plotting.plot_comparison(comparison, outcome="score")
figure.savefig(out / "priors.png")
figure

# %% [markdown]
# ## What they agree on
#
# `correlation` compares the effects, and `overlap` is Dice's coefficient of the outlined areas. The priors
# agree on where the effects are and on their signs: `opposed_area` is 0. They agree less on the outlines.

# %%
print(comparison.agreement.round(2))

# %% [markdown]
# Report the prior that you chose beforehand, and say what holds under the others. Do not pick the prior
# that flags the most. `ns.write_report(..., comparison=comparison)` and `neurosir fit --sensitivity
# stgp,ising-gmrf` add this check to a report.
#
# ## Settings that were searched
#
# Some priors choose settings by short trial runs. `search_` lists the candidates, best first, and `prior_` is
# what was used. Pass `prior_` as `prior=` to keep those settings in another fit.

# %%
ising = comparison.models["ising-gmrf"]
print(ising.search_.round(2).to_string())
print(ising.prior_)
