"""Integrating over, and drawing, ability in a model where nothing else varies by person."""

from dataclasses import dataclass

import numpy as np

from pyirt_bridge.core.arrays import Floats, Ints
from pyirt_bridge.core.storage import stored
from pyirt_bridge.learning.model.likelihood import Model
from pyirt_bridge.learning.model.numerics import log_sum_exp, softplus
from pyirt_bridge.learning.sampling.approximation import Approximation


@dataclass(frozen=True)
class Cells:
    """People with the same form, answered items and sum score share a posterior of ability."""

    of_person: Ints
    first_cell: Ints  # of each form, then the number of cells
    answered: Floats
    score: Floats
    n_people: Ints

    @classmethod
    def of(cls, model: Model) -> Cells:
        keys = np.column_stack([model.form, model.correct.sum(axis=1), model.answered])
        cells, of_person, counts = np.unique(keys, axis=0, return_inverse=True, return_counts=True)
        first = np.searchsorted(cells[:, 0], np.arange(model.n_forms + 1))
        return cls(of_person, first, cells[:, 2:].astype(float), cells[:, 1].astype(float), counts)


@stored
class Grid:
    """Equally spaced values of ability divided by its SD."""

    step: float
    half_count: int

    @classmethod
    def fitting(cls, model: Model, approximation: Approximation, widest: float = 0) -> Grid:
        """A step no wider than any person's posterior SD: sums are then right to about 1e-8."""
        sd = approximation.sd[0]
        widest = model.ability_sd or max(widest, sd + 2 * approximation.sd_error[0])
        step = float((widest**2 * model.answered.sum(axis=1).max() / 4 + 1) ** -0.5)
        reach = max(np.abs(approximation.persons[:, 0]).max() / sd + 3.5, 6)
        return cls(step=step, half_count=int(np.ceil(reach / step)))

    @property
    def nodes(self) -> Floats:
        return self.step * np.arange(-self.half_count, self.half_count + 1.0)

    def refined(self) -> Grid:
        """Half the step, and one SD further each way."""
        further = int(np.ceil(1 / self.step))
        return Grid(step=self.step / 2, half_count=2 * (self.half_count + further))

    def within(self, finer: Grid) -> slice:
        """Where these nodes are among those of `self.refined()`."""
        margin = finer.half_count - 2 * self.half_count
        return slice(margin, -margin, 2)


def log_joint(model: Model, cells: Cells, nodes: Floats, effects: Floats, sd: Floats) -> Floats:
    """Draws x cells x nodes: log prior x likelihood, without the terms that lack ability."""
    ability = sd[:, None, None] * nodes
    joint = cells.score[:, None] * ability - nodes**2 / 2
    for form, easiness in enumerate(model.easiness(effects).swapaxes(0, 1)):
        own = slice(*cells.first_cell[form : form + 2])
        joint[:, own] -= cells.answered[own] @ softplus(easiness[..., None] + ability)
    return joint


def integrate(joint: Floats, nodes: Floats) -> Floats:
    """The log of each cell's integral."""
    return log_sum_exp(joint) - log_sum_exp(-(nodes**2) / 2)


def draw_nodes(joint: Floats, nodes: Floats, cell: Ints, rng: np.random.Generator) -> Floats:
    """Draws x people, from the density whose log is straight between neighbouring nodes."""
    n_draws, n_cells, n_nodes = joint.shape
    rise = np.diff(joint, axis=2)
    rise = np.where(np.abs(rise) < 1e-9, 1e-9, np.clip(rise, -600, 600))
    growth = np.expm1(rise)
    mass = np.exp(joint[..., :-1] - joint.max(axis=2, keepdims=True)) * growth / rise
    # One running total over all draws and cells, in which each has a stretch of length one.
    total = np.cumsum(mass / mass.sum(axis=2, keepdims=True))
    stretch = np.arange(n_draws)[:, None] * n_cells + cell
    order = np.argsort(cell)  # searching in order is several times faster
    found = np.empty(stretch.shape, dtype=np.int64)
    found[:, order] = np.searchsorted(total, stretch[:, order] + rng.random(stretch.shape))
    interval = np.clip(found - stretch * (n_nodes - 1), 0, n_nodes - 2)
    found = stretch * (n_nodes - 1) + interval
    inside = np.log1p(rng.random(found.shape) * growth.ravel()[found]) / rise.ravel()[found]
    return np.asarray(nodes[interval] + inside * (nodes[1] - nodes[0]))
