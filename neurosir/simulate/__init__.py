"""Simulated studies with a known coefficient map, and metrics that score an estimate of it."""

from neurosir.simulate import metrics
from neurosir.simulate.anatomy import hippocampus
from neurosir.simulate.diagnosis import DiagnosisCohort, diagnosis_cohort
from neurosir.simulate.scenarios import scenario
from neurosir.simulate.studies import Population, Study, study

__all__ = [
    "DiagnosisCohort",
    "Population",
    "Study",
    "diagnosis_cohort",
    "hippocampus",
    "metrics",
    "scenario",
    "study",
]
