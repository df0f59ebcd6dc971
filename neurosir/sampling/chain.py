"""One Markov chain: a prior's sampler alternating with a family's update."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..families import Family
from ..priors.base import Arrays, Start

FIRST_HEAT_PEOPLE = 20
"""An annealed start, and the hottest replica, see the likelihood as if from this many people."""


@dataclass(frozen=True)
class Model:
    """All that the chains of one fit share. None of it changes while they run."""

    start: Start
    family: Family
    outcome: np.ndarray
    warmup: int
    replicas: int = 1

    @property
    def lowest_heat(self) -> float:
        return min(0.5, FIRST_HEAT_PEOPLE / len(self.outcome))


class Replica:
    """A sampler, with the family's parameters and linear predictor that go with it."""

    def __init__(self, model: Model, rng: np.random.Generator) -> None:
        self.family, self.outcome = model.family, model.outcome
        self.sampler = model.start(rng)
        self.predictor, self.parameters = model.family.start(model.outcome)
        self.latent_scale = False

    def sweep(self, rng: np.random.Generator, heat: float = 1.0, settling: bool = False) -> None:
        working = self.family.update(self.outcome, self.predictor, self.parameters, rng)
        self.sampler.sweep(working, rng, heat, settling)
        self.latent_scale = working.latent_scale
        if self.family.latent:
            self.predictor = self.sampler.predictor(rng)
        if working.latent_scale:
            self.predictor = self.predictor / self.sampler.sigma
            self.family.rescale(self.parameters, self.sampler.sigma)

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
        if self.latent_scale:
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


def _swap(replicas: list[Replica], heats: np.ndarray, parity: int, rng: np.random.Generator) -> None:
    """Offer to exchange neighbouring replicas; odd and even pairs take turns."""
    for k in range(parity, len(replicas) - 1, 2):
        gain = replicas[k + 1].sampler.log_likelihood - replicas[k].sampler.log_likelihood
        if -rng.standard_exponential() < (heats[k] - heats[k + 1]) * gain:
            replicas[k], replicas[k + 1] = replicas[k + 1], replicas[k]


def seed_state(seed: np.random.SeedSequence) -> Arrays:
    """The state of a chain that has not started."""
    return {"rng": np.array(json.dumps(np.random.PCG64(seed).state))}


def advance(model: Model, state: Arrays, sweeps: range, thin: int) -> tuple[Arrays, Arrays]:
    """Run these sweeps from a state, and return the new state and the draws.

    The first half of the warm-up is annealed. After the warm-up, sweeps whose number is a multiple of
    `thin` are kept. The state is plain arrays and is not changed, so a call can be repeated anywhere.
    """
    rng = np.random.Generator(np.random.PCG64(0))
    rng.bit_generator.state = json.loads(state["rng"].item())
    replicas = [Replica(model, rng) for _ in range(model.replicas)]
    if sweeps.start:
        for k, replica in enumerate(replicas):
            replica.restore({name.removeprefix(f"{k}."): values for name, values in state.items()})
    heats, kept = np.geomspace(1, model.lowest_heat, model.replicas), []
    for sweep in sweeps:
        remaining = max(0.0, 1 - 2 * sweep / model.warmup) if model.warmup else 0.0
        ceiling = 1.0 if model.family.latent else model.lowest_heat**remaining
        for replica, heat in zip(replicas, heats.tolist(), strict=True):
            replica.sweep(rng, min(heat, ceiling), settling=remaining > 0)
        _swap(replicas, heats, sweep % 2, rng)
        if sweep >= model.warmup and sweep % thin == 0:
            kept.append(replicas[0].draw() | {"sweep": sweep})
    draws = replicas[0].stack(kept, rng)
    saved = {
        f"{k}.{name}": values for k, replica in enumerate(replicas) for name, values in replica.save().items()
    }
    return saved | {"rng": np.array(json.dumps(rng.bit_generator.state))}, draws
