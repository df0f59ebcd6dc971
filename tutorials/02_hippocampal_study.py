# %% [markdown]
# # A hippocampal study of CN, MCI and AD
#
# Where does hippocampal thickness tell of the diagnosis, beyond age, sex and APOE ε4? Does it help to predict
# people whom the model has not seen?
#
# The people and their hippocampi are simulated, with a stronger signal than real studies have. Files go to
# `tutorial-output/hippocampus`.

# %%
from pathlib import Path

import neurosir as ns

out = Path("tutorial-output/hippocampus")
out.mkdir(parents=True, exist_ok=True)

levels = ("CN", "MCI", "AD")
data = ns.simulate.diagnosis_cohort(n=300, levels=levels, signal=1.5, random_state=0)
print(data.table.head())

# %% [markdown]
# ## The cohort
#
# A `Cohort` keeps each person's image, covariates and outcome together. For files, use
# [`Cohort.from_hippunfold`](../docs/hippunfold.md) or [`Cohort.from_table`](../docs/tables.md); the rest of
# this tutorial stays the same.

# %%
cohort = ns.Cohort(
    data.X,
    data.table[["age", "sex", "apoe4"]],
    space=data.space,
    ids=data.table["participant_id"],
    outcome=data.table["diagnosis"],
)

# %% [markdown]
# ## Fit
#
# `levels` gives the order of the diagnoses, and a positive effect points to the last. Three levels make an
# ordinal model: one map moves a person from CN through MCI to AD. The 200 superpixels keep this tutorial
# quick; leave the setting out for a real study.

# %%
model = ns.SIRClassifier(levels=levels, n_superpixels=200, random_state=0)
model.fit(cohort, cohort.outcome)
print(model.convergence_message())

# %% [markdown]
# In the truth, two patches are blue: thinning there points to AD. One, in the left tail, is red. The model
# finds all three. An outline is no exact border: it can miss a patch's rim or run past it, the more so with
# superpixels this coarse. The association in the last row tests each vertex alone, and is noisier.

# %%
truth = data.coef / data.space.areas
figure = ns.plotting.plot_fit(model, cohort, units="mm", truth=truth)
figure.savefig(out / "maps.png")
figure

# %% [markdown]
# ## Regions and covariates
#
# A region's `mean` is the change on the probit scale for 1 mm more thickness throughout it. People differ by
# about a tenth of that, so a tenth of `mean` is the effect of a usual difference.

# %%
regions = model.regions()
print(regions[["side", "area", "mean", "low", "high", "atlas"]].round(1))

# %% [markdown]
# Covariate effects are per year, against the reference sex, and per allele, all given the image. Age and APOE
# ε4 are sure. The small effect of sex is not, with 300 people.

# %%
covariates = model.covariate_effects_.set_index("name")[["mean", "low", "high"]]
print(covariates.assign(truth=data.covariate_effects).round(2))

# %% [markdown]
# ## Validation
#
# A map that fits is not yet a map that predicts. `validate` refits the model without each fold of people,
# and scores it beside three baselines. Three folds and one repeat save time here; keep the defaults for a
# paper.

# %%
validation = ns.validate(model, cohort, folds=3, repeats=1)
print(validation.summary())

# %% [markdown]
# The gain over `covariates` says that the image helps. The gain over `covariates + mean` says that it
# matters where the hippocampus is thin, and not only how thin it is on average. `ridge` uses every vertex
# but gives no PIPs. It is the hardest baseline to beat.
#
# The figure has a curve for each cut between levels. Well calibrated probabilities lie along the diagonal.

# %%
figure = ns.plotting.plot_validation(validation)
figure.savefig(out / "validation.png")
figure

# %% [markdown]
# ## Probabilities
#
# As in scikit-learn, the columns follow `classes_`, which is sorted, and not `levels`. These three people
# were in the fit; `validation.predictions` has everyone's held-out probabilities.

# %%
print(model.classes_)
print(model.predict_proba(cohort[:3]).round(2))

# %% [markdown]
# ## The report
#
# One offline page holds all of this, with the checks and a methods paragraph.

# %%
ns.write_report(
    model, out / "report.html", cohort, validation=validation, units="mm", truth=truth, overwrite=True
)
