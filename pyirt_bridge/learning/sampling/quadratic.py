"""The model with its likelihood taken as normal, in which all but the SDs integrate out exactly."""

from dataclasses import dataclass

import numpy as np

from pyirt_bridge.core.arrays import Floats
from pyirt_bridge.core.storage import stored
from pyirt_bridge.learning.model.likelihood import Model
from pyirt_bridge.learning.model.numerics import log_sum_exp


@dataclass(frozen=True)
class Columns:
    """What moves each response's logit. Item residuals are left implicit, to save memory."""

    shared: Floats  # people x items x (fixed effects, then each measure's slopes)
    own: Floats  # people x items x person parameters
    n_residuals: int

    @classmethod
    def of(cls, model: Model) -> Columns:
        own = model.person_design[model.form]
        slopes = [own * measure[:, None, None] for measure in model.measures.T]
        shared = np.concatenate([model.design[model.form], *slopes], axis=2)
        return cls(shared, own, model.n_residuals)

    def of_item(self, item: int) -> Floats:
        """People x all effects."""
        residual = np.where(np.arange(self.n_residuals) == item, -1.0, 0.0)
        return np.hstack([self.shared[:, item], np.tile(residual, (len(self.own), 1))])

    def total(self, values: Floats) -> Floats:
        """Each effect's column times `values` (people x items), summed."""
        residuals = -values.sum(axis=0)[: self.n_residuals]
        return np.concatenate([np.tensordot(values, self.shared, 2), residuals])

    def information(self, weights: Floats, root: Floats) -> tuple[Floats, Floats, Floats]:
        """From each response's information, and a root of the person parameters' covariance.

        Returns each person's posterior covariance, how that person's parameters give way to the
        effects, and the information about the effects with people integrated out.
        """
        weighted = (self.own * weights[..., None]).mT
        inner = root.T @ (weighted @ self.own) @ root + np.eye(len(root))
        covariance = root @ np.linalg.inv(inner) @ root.T
        cross = np.concatenate([weighted @ self.shared, -weighted[..., : self.n_residuals]], axis=2)
        follow = covariance @ cross
        scaled = self.shared * weights[..., None]
        mixed = -scaled.sum(axis=0)[: self.n_residuals]
        direct = np.block(
            [
                [np.tensordot(scaled, self.shared, ([0, 1], [0, 1])), mixed.T],
                [mixed, np.diag(weights.sum(axis=0)[: self.n_residuals])],
            ]
        )
        return covariance, follow, direct - np.tensordot(cross, follow, ([0, 1], [0, 1]))


@stored
class Normal:
    """The posterior of effects x whose log-likelihood is linear'x - x' information x / 2.

    The item residuals are `rotation @ u`. Given their SD, the elements of u are independent, and
    the other effects are normal with the mean `centre + follow @ u`.
    """

    centre: Floats
    root: Floats  # a square root of those effects' covariance
    follow: Floats
    rotation: Floats
    score: Floats  # of u, with the other effects integrated out
    information: Floats  # likewise
    log_constant: float

    @classmethod
    def of(cls, linear: Floats, information: Floats, prior_sd: Floats) -> Normal:
        n = len(prior_sd)
        root = np.linalg.inv(np.linalg.cholesky(information[:n, :n] + np.diag(prior_sd**-2.0))).T
        centre = root @ (root.T @ linear[:n])
        follow = -root @ (root.T @ information[:n, n:])
        values, rotation = np.linalg.eigh(information[n:, n:] + information[n:, :n] @ follow)
        return cls(
            centre=centre,
            root=root,
            follow=follow @ rotation,
            rotation=rotation,
            score=(linear[n:] + linear[:n] @ follow) @ rotation,
            information=np.maximum(values, 0),
            log_constant=float(linear[:n] @ centre / 2 + np.log(np.diag(root) / prior_sd).sum()),
        )

    def mean(self, residual_sd: float) -> Floats:
        u = self.score * residual_sd**2 / (1 + self.information * residual_sd**2)
        return np.concatenate([self.centre + self.follow @ u, self.rotation @ u])

    def residual_sds(self, prior_scale: float) -> tuple[Floats, Floats]:
        """Values of the residual SD, and the logs of their posterior probabilities."""
        values = np.geomspace(1e-3 * min(prior_scale, 1), 10 * min(prior_scale, 2), 200)
        log_mass = self.log_evidence(values) - (values / prior_scale) ** 2 / 2 + np.log(values)
        return values, log_mass - log_sum_exp(log_mass)

    def along(self, direction: Floats, residual_sds: Floats) -> tuple[Floats, Floats]:
        """The mean and variance of direction'x, at each SD."""
        fixed, residuals = np.split(direction, [len(self.centre)])
        loading = fixed @ self.follow + residuals @ self.rotation
        variance = residual_sds[:, None] ** 2 / (1 + self.information * residual_sds[:, None] ** 2)
        mean = fixed @ self.centre + variance @ (loading * self.score)
        return mean, ((fixed @ self.root) ** 2).sum() + variance @ loading**2

    def log_evidence(self, residual_sds: Floats) -> Floats:
        """The log of the likelihood's mean under the prior, at each SD."""
        variance = residual_sds[:, None] ** 2
        precision = 1 + self.information * variance
        terms = self.score**2 * variance / precision - np.log(precision)
        return np.asarray(self.log_constant + terms.sum(axis=1) / 2)
