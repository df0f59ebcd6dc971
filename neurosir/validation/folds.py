"""Stratified folds that keep people, and groups such as sites, on one side of each split."""

import hashlib
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import DisjointSet
from scipy.stats import chi2_contingency, contingency, rankdata
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

MOST_STRATA = 10
BY_DESIGN = 0.01
"""Sites count as balanced if chance would make their shares of the levels so alike less often than this."""
FEW_VALUES = 16
"""Maps with no more different values than this, such as masks of lesions, can be equal by chance."""


@dataclass(frozen=True)
class Fold:
    """The rows on each side of one split. `repeat` and `number` count from 1."""

    repeat: int
    number: int
    train: np.ndarray
    test: np.ndarray


def strata_of(y: np.ndarray, n_folds: int) -> np.ndarray:
    """(n,) bands of a score or count, of equal size and with enough rows for every fold."""
    count = np.clip(len(y) // (2 * n_folds), 1, MOST_STRATA)
    return (rankdata(y, "ordinal").astype(int) - 1) * count // len(y)


def balanced_blocks(y: np.ndarray, sites: np.ndarray) -> np.ndarray:
    """(n,) rows to hold out together: each by itself, unless the sites were balanced in the levels `y`.

    Holding out a case then leaves its site short of cases, and the model learns the opposite. So such sites
    are cut into blocks that are balanced too, such as matched pairs. In other studies that would be a leak,
    since a site's chance excess of cases would be on both sides of the split.
    """
    sites, y = (np.unique(codes, return_inverse=True)[1] for codes in (sites, y))
    counts = contingency.crosstab(sites, y).count
    if min(counts.shape) < 2 or chi2_contingency(counts, correction=False).pvalue < 1 - BY_DESIGN:
        return np.arange(len(y))
    ranks = pd.Series(np.random.default_rng(0).permutation(len(y))).groupby([sites, y]).rank()
    second, largest = np.sort(counts)[:, -2:].T
    n_blocks = np.where(second > 0, second, largest)
    own = (ranks.to_numpy(int) - 1) * n_blocks[sites] // counts[sites, y]
    return (np.cumsum(n_blocks) - n_blocks)[sites] + own


def join_copies(people: np.ndarray, maps: np.ndarray) -> np.ndarray:
    """(n,) `people` numbered again, so that those whose `maps` (n, U) are exact copies count as one."""
    same, holders = DisjointSet(people), dict[bytes, int]()
    for who, values in zip(people, maps, strict=True):
        holder = holders.setdefault(hashlib.sha256(values.tobytes()).digest(), who)
        if holder != who and len(np.unique(values)) > FEW_VALUES:
            same.merge(holder, who)
    first = {who: min(group) for group in same.subsets() for who in group}
    return np.unique([first[who] for who in people], return_inverse=True)[1]


def split(
    strata: np.ndarray, groups: np.ndarray, people: np.ndarray, n_folds: int, repeats: int, seed: int
) -> list[Fold]:
    """The folds of each repeat. A repeat that comes out the same as an earlier one is left out.

    Parameters
    ----------
    strata, groups, people : (n,) int
        Each group is tested in one fold. Someone seen in two groups trains no fold that tests either.
    """
    rng, folds = np.random.default_rng(seed), []
    seen: set[frozenset[bytes]] = set()
    for _ in range(repeats):
        tests = _test_sets(strata, groups, n_folds, rng)
        if (key := frozenset(test.tobytes() for test in tests)) not in seen:
            seen.add(key)
            for number, test in enumerate(tests, 1):
                folds.append(Fold(len(seen), number, np.flatnonzero(~np.isin(people, people[test])), test))
    return folds


def _test_sets(
    strata: np.ndarray, groups: np.ndarray, n_folds: int, rng: np.random.Generator
) -> list[np.ndarray]:
    names, codes = np.unique(groups, return_inverse=True)
    if len(names) <= n_folds:
        return [np.flatnonzero(codes == code) for code in range(len(names))]
    # A stratum with fewer rows than folds cannot be spread over them, and joins the largest.
    sizes = np.bincount(strata)
    strata = np.where(sizes[strata] < n_folds, sizes.argmax(), strata)
    if len(names) == len(groups):
        splits = StratifiedKFold(n_folds, shuffle=True, random_state=rng.integers(2**32)).split(
            strata, strata
        )
    else:
        splits = StratifiedGroupKFold(n_folds).split(strata, strata, rng.permutation(len(names))[codes])
    return [test for _, test in splits if len(test)]
