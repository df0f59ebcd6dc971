"""One Markov chain: a prior's sampler alternating with a family's update."""

import json
import math
import sys
from bisect import bisect
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from ..families import Family
from ..kernels.interrupts import interruptible
from ..kernels.jit import Generator
from ..priors.base import Arrays, Start

FIRST_HEAT_PEOPLE = 20
"""An annealed start, and the hottest replica, see the likelihood as if from this many people."""
PILOT_SHARE = 0.4
"""Members are scored on this share of a warm-up's length, just before they are weighed."""
TRIAL_ENDS, TRIAL_LENGTH = (16, 64, 256), 4
"""In warm-ups: when the first member is tried again and for how long, since it may not have settled."""
DECIDED = 0.999
"""With this weight the first member has nothing to gain from another trial."""
LAST_TRIAL = 0.75
"""No trial ends past this share of the cap, since few draws would follow its weights."""


@dataclass(frozen=True)
class Model:
    """All that the chains of one fit share. None of it changes while they run.

    `start` and `others` are the prior's members, and `cap` is the most sweeps that a chain may make.
    """

    start: Start
    family: Family
    outcome: np.ndarray
    warmup: int
    replicas: int = 1
    others: tuple[Start, ...] = ()
    cap: int = sys.maxsize

    @property
    def lowest_heat(self) -> float:
        return min(0.5, FIRST_HEAT_PEOPLE / len(self.outcome))

    def trials(self, state: Arrays) -> list[range]:
        """The stretches of sweeps after which a chain in this state has its members weighed."""
        if not self.others or state.get("weights", [0])[0] >= DECIDED:
            return []
        ends = [end * self.warmup for end in TRIAL_ENDS if end * self.warmup <= LAST_TRIAL * self.cap]
        return [range(self.warmup), *(range(end - TRIAL_LENGTH * self.warmup, end) for end in ends)]

    @cached_property
    def heats(self) -> list[float]:
        return np.geomspace(1, self.lowest_heat, self.replicas).tolist()


class Replica:
    """A sampler, with the family's parameters and linear predictor that go with it."""

    def __init__(self, model: Model, rng: np.random.Generator, start: Start | None = None) -> None:
        self.family, self.outcome = model.family, model.outcome
        self.sampler = (start or model.start)(rng)
        self.predictor, self.parameters = model.family.start(model.outcome)

    def sweep(self, rng: np.random.Generator, heat: float = 1.0, settling: bool = False) -> None:
        working = self.family.update(self.outcome, self.predictor, self.parameters, rng)
        self.sampler.sweep(working, rng, heat, settling)
        if self.family.latent:
            self.predictor = self.sampler.predictor(rng)
        if self.family.latent_scale:
            self.predictor = self.predictor / self.sampler.sigma
            self.family.rescale(self.parameters, self.sampler.sigma)

    def log_likelihood(self, rng: np.random.Generator) -> np.ndarray:
        """(n,) of each person, at the last sweep.

        Scores and levels are scored on their cavities: a diffuse part can fit or separate them all but
        exactly, and WAIC then sees too little of the cost.
        """
        (mean, variances), sigma = self.sampler.cavity(rng), self.sampler.sigma
        mean = mean / sigma if self.family.latent_scale else mean
        parameters = self.parameters | {"sigma": np.array(sigma)}
        if (found := self.family.log_predictive(self.outcome, mean, variances, parameters)) is None:
            parameters = {name: values[None] for name, values in self.parameters.items()}
            return self.family.log_likelihood(self.outcome, self.predictor[None], parameters)[0]
        return found

    def merit(self, rng: np.random.Generator) -> np.ndarray:
        """(n,) each person's log likelihood, less their share of the sampler's handicap."""
        return self.log_likelihood(rng) - self.sampler.handicap / len(self.outcome)

    def draw(self) -> dict[str, Any]:
        parameters = {name: values.copy() for name, values in self.parameters.items()}
        return self.sampler.draw() | parameters | {"sigma": self.sampler.sigma}

    def stack(self, draws: list[dict[str, Any]], rng: np.random.Generator) -> Arrays:
        """Stack draws along a first axis, finished and on the scale of the model."""
        if not draws:
            return {}
        stacked = self.sampler.complete(
            {name: np.array([draw[name] for draw in draws]) for name in draws[0]}, rng
        )
        sigma = stacked.pop("sigma") if self.family.latent else None
        if self.family.latent_scale:
            for name in ("coef", "fixed"):
                stacked[name] /= np.asarray(sigma)[:, None]
        return stacked

    def save(self) -> Arrays:
        parameters = {f"family.{name}": values.copy() for name, values in self.parameters.items()}
        return self.sampler.save() | parameters | {"predictor": self.predictor}

    def restore(self, saved: Arrays) -> None:
        self.sampler.restore(saved)
        self.parameters = {name: saved[f"family.{name}"].copy() for name in self.parameters}
        self.predictor = saved["predictor"]


def _swap(replicas: list[Replica], heats: list[float], parity: int, rng: np.random.Generator) -> None:
    """Offer to exchange neighbouring replicas; odd and even pairs take turns."""
    for k in range(parity, len(replicas) - 1, 2):
        gain = replicas[k + 1].sampler.log_likelihood - replicas[k].sampler.log_likelihood
        if -rng.standard_exponential() < (heats[k] - heats[k + 1]) * gain:
            replicas[k], replicas[k + 1] = replicas[k + 1], replicas[k]


def seed_state(seed: np.random.SeedSequence) -> Arrays:
    """The state of a chain that has not started."""
    return {"rng": np.array(json.dumps(np.random.PCG64(seed).state))}


def _sweep_ladder(model: Model, replicas: list[Replica], sweep: int, rng: np.random.Generator) -> None:
    """One sweep of a member's replicas. The first half of the warm-up is annealed."""
    remaining = max(0.0, 1 - 2 * sweep / model.warmup) if model.warmup else 0.0
    ceiling = 1.0 if model.family.latent else model.lowest_heat**remaining
    for replica, heat in zip(replicas, model.heats, strict=True):
        replica.sweep(rng, min(heat, ceiling), settling=remaining > 0)
    _swap(replicas, model.heats, sweep % 2, rng)


def advance(model: Model, state: Arrays, sweeps: range, thin: int) -> tuple[Arrays, Arrays]:
    """Run these sweeps from a state, and return the new state and the draws.

    After the warm-up, sweeps whose number is a multiple of `thin` are kept. The state is plain arrays and is
    not changed, so a call can be repeated anywhere.

    Of several members, each sweep after the warm-up belongs to one, drawn by the state's `weights` or else
    equally. In a trial the first runs too. All run in the warm-up and at a trial's end, where they leave
    their `merit` in `pilot`.
    """
    rng = Generator(np.random.PCG64(0))
    rng.bit_generator.state = json.loads(state["rng"].item())
    ladders = [[Replica(model, rng, start) for _ in model.heats] for start in (model.start, *model.others)]
    if sweeps.start:
        for k, replica in enumerate(chain(*ladders)):
            replica.restore({name.removeprefix(f"{k}."): values for name, values in state.items()})
    pilot, kept = list(state.get("pilot", [])), []
    shares, trials = np.cumsum(state.get("weights", np.ones(len(ladders)))).tolist(), model.trials(state)
    for sweep in interruptible(sweeps):
        member = bisect(shares, shares[-1] * rng.random()) if model.others else 0
        left = next((trial.stop - sweep for trial in trials if sweep in trial), 0)
        scored = 0 < left <= math.ceil(PILOT_SHARE * model.warmup)
        for k, ladder in enumerate(ladders):
            if k == member or scored or (left and (k == 0 or sweep < model.warmup)):
                _sweep_ladder(model, ladder, sweep, rng)
        if scored:
            pilot.append([ladder[0].merit(rng) for ladder in ladders])
        if sweep >= model.warmup and sweep % thin == 0:
            origin = {"sweep": sweep} | ({"member": member} if model.others else {})
            kept.append(ladders[member][0].draw() | origin)
    draws = ladders[0][0].stack(kept, rng)
    saved: Arrays = {"weights": state["weights"]} if "weights" in state else {}
    saved |= {"pilot": np.array(pilot)} if pilot else {}
    for k, replica in enumerate(chain(*ladders)):
        saved |= {f"{k}.{name}": values for name, values in replica.save().items()}
    return saved | {"rng": np.array(json.dumps(rng.bit_generator.state))}, draws
