import numpy as np
import pandas as pd
import pytest

from neurosir.validation.folds import balanced_blocks, split, strata_of


def test_every_repeat_tests_everyone_once_with_even_classes():
    y, people = np.r_[np.ones(10, int), np.zeros(43, int)], np.arange(53)
    folds = split(y, people, people, 5, 3, seed=0)
    assert len({fold.test.tobytes() for fold in folds}) == 15
    assert {y[fold.test].sum() for fold in folds} == {2}
    for repeat in (1, 2, 3):
        assert sorted(np.concatenate([f.test for f in folds if f.repeat == repeat])) == list(people)


def test_grouped_folds_are_stratified_and_differ_between_repeats():
    people = np.arange(80) // 2
    y = (people < 10).astype(int)
    folds = split(y, people, people, 5, 2, seed=0)
    assert len(folds) == 10
    assert {(len(fold.test), len(fold.train), y[fold.test].sum()) for fold in folds} == {(16, 64, 4)}


def test_someone_scanned_at_two_sites_is_never_on_both_sides():
    sites, people = np.arange(80) // 10, np.arange(80) % 65
    folds = split(np.arange(80) % 2, sites, people, 4, 2, seed=0)
    for fold in folds:
        assert not set(people[fold.train]) & set(people[fold.test])
        assert not set(sites[fold.train]) & set(sites[fold.test])
    assert sorted(np.concatenate([fold.test for fold in folds[:4]])) == list(range(80))


def test_bands_of_a_score_are_equal_even_with_ties():
    y = np.r_[np.zeros(70), np.arange(1, 31)]
    strata = strata_of(y, 5)
    assert list(np.bincount(strata)) == [10] * 10
    assert (np.diff(strata) >= 0).all()


@pytest.mark.parametrize(("size", "pattern"), [(2, [0, 1]), (14, [0, 1]), (3, [0, 0, 1]), (9, [0, 1, 2])])
def test_sites_that_were_balanced_stay_so_in_training(size, pattern):
    sites = np.repeat(np.arange(20), size)
    y, people = np.resize(pattern, len(sites)), np.arange(len(sites))
    for fold in split(y, balanced_blocks(y, sites), people, 5, 2, seed=0):
        shares = pd.crosstab(sites[fold.train], y[fold.train], normalize="index")
        np.testing.assert_allclose(shares - np.bincount(pattern) / len(pattern), 0, atol=1e-12)


def test_sites_whose_shares_vary_by_chance_are_not_stratified():
    y = np.random.default_rng(0).integers(2, size=200)
    for sites in np.arange(200) // 10, np.zeros(200, int), np.arange(200):
        assert len(set(balanced_blocks(y, sites))) == 200
