"""Small results of each kind, from simulated data.

Run `python -m tests.core.make_saved_results` when the format version changes. The files of
earlier versions stay, each beside its frozen tables, so that the tests go on checking them.
"""

from pathlib import Path

import pandas as pd

import pyirt_bridge as pb
from pyirt_bridge.core.storage import FORMAT_VERSION
from tests.core.every_table import freeze
from tests.learning.support import FORMS, WEIGHTS, quietly, two_forms
from tests.support.simulated import binary

SAVED = Path(__file__).parent / "saved"


def make():
    data = binary(n=250)
    data = data.set_axis(pd.Index([f"p{i}" for i in range(len(data))], name="person"))
    study = pb.invariance_study(data, group="group", fast=True, n_anchors=2)
    sampler = FORMS | {"chains": 2, "iter_warmup": 100, "iter_sampling": 40, "seed": 1}
    tied = "G = q1-q8\nCONSTRAIN = (q1-q3, a2)"
    learners = two_forms(40)
    return {
        "irt_fit": pb.fit_irt(data, group="group", invariance=["q1", "q3"]),
        "invariance_study": study,
        "anchor_sensitivity": pb.anchor_sensitivity(study, n_anchors=[]),
        "testlet_fit": pb.fit_irt(
            data, items="q*", testlets={"a": "q1:q3"}, syntax=tied, nodes=11, tolerance=0.01
        ),
        "scales_study": pb.invariance_study(
            data,
            group="group",
            scales={"odd": "q[1357]", "even": "q[2468]"},
            model="Rasch",
            fast=True,
        ),
        "dimensionality": pb.dimensionality(data, items="q*", max_factors=1),
        "mirt_object": pb.mirt.mirt(data.filter(like="q"), 1),
        "learning_fit": quietly(
            pb.fit_learning, learners, WEIGHTS, model="RWOSLM", random=["add"], **sampler
        ),
        "learning_study": quietly(
            pb.learning_study, learners, WEIGHTS, models=["LLTM", "OSLM"], **sampler
        ),
    }


if __name__ == "__main__":
    for name, result in make().items():
        path = SAVED / f"format_{FORMAT_VERSION}" / f"{name}.pyirt"
        pb.save(result, path)
        freeze(path)
