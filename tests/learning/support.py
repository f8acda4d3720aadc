"""A small simulated test, and second derivations that share no code with the package."""

import json
import os
import subprocess
import warnings
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy.special import expit

import pyirt_bridge as pb
from pyirt_bridge.engines import tools
from pyirt_bridge.engines.stan import Sampler, sample_chain
from pyirt_bridge.engines.tasks import Task, run, run_r
from pyirt_bridge.learning import fitting

ITEMS = [f"q{j}" for j in range(1, 15)]
WEIGHTS = pd.DataFrame(
    {
        "turn": [1, 0, 1, 0, 2, 0, 1, 1, 0, 0, 1, 2, 0, 1],
        "add": [0, 1, 1, 0, 0, 1, 0, 1, 2, 0, 1, 0, 1, 0],
        "fuse": [0, 0, 0, 1, 1, 1, 0, 1, 0, 1, 0, 1, 1, 0],
    },
    index=ITEMS,
)
EFFECTS = pd.DataFrame(
    {"alpha": [0.5, -0.4, 0.3], "delta": [0.1, -0.08, 0.05], "sigma": [0.12, 0.15, 0]},
    index=WEIGHTS.columns,
)
ORDERS = {"A": ITEMS, "B": ITEMS[:1:-1]}  # the second is reversed, and lacks two items
FORMS = {"form": "form", "order": ORDERS}
SHORT = {"chains": 2, "iter_warmup": 150, "iter_sampling": 200}


def two_forms(n_people, seed=1):
    """Simulated responses on both forms, with some omitted, and people labelled by text."""
    rng = np.random.default_rng(seed)
    parts = [
        pb.simulate_learning(WEIGHTS.loc[order], EFFECTS, n_people=n_people // 2, seed=rng)
        .mask(lambda table: rng.random(table.shape) < 0.05)
        .assign(form=name)
        for name, order in ORDERS.items()
    ]
    data = pd.concat(parts).iloc[rng.permutation(n_people)]
    return data.set_axis([f"p{i}" for i in range(n_people)])


def own_orders(n_people, seed=1):
    """Simulated responses in an order for each person, with some omitted."""
    data = pb.simulate_learning(WEIGHTS, EFFECTS, n_people=n_people, shuffle=True, seed=seed)
    omitted = np.random.default_rng(seed).random((n_people, len(ITEMS))) < 0.05
    return data.assign(**data[ITEMS].mask(omitted))


def long_format(data, weights=WEIGHTS, orders=ORDERS):
    """Person, item, response, W and V of each observed response, by the paper's equation 2."""
    keys, w_rows, v_rows = [], [], []
    w = {item: weights.loc[item].to_numpy(float) for item in weights.index}
    for i, row in enumerate(data.to_dict("records")):
        order = orders[row["form"]] if "form" in row else list(weights.index)
        order = json.loads(row["item_sequence"]) if "item_sequence" in row else order
        for item in weights.index:
            if pd.notna(row[item]):
                so_far = sum(w[earlier] for earlier in order[: order.index(item)])
                keys.append((i, list(weights.index).index(item), int(row[item])))
                w_rows.append(w[item])
                v_rows.append(w[item] * so_far)
    return *np.array(keys).T, np.array(w_rows), np.array(v_rows)


def bernoulli(correct, logits):
    return np.log(expit(np.where(correct == 1, logits, -logits)))


def sample_program(program, data, inits=None, chains=2, draws=1000, adapt_delta=0.9):
    """Each variable of a program in stan/, as chains x draws x values."""
    sampler = Sampler(
        chains=chains,
        iter_warmup=400,
        iter_sampling=draws,
        thin=1,
        adapt_delta=adapt_delta,
        max_treedepth=10,
        seed=7,
    )
    shared = {"program": program, "data": data, "inits": inits or {}, "sampler": sampler}
    outputs = run([Task(sample_chain, shared | {"chain": k + 1}) for k in range(chains)], label="")
    return {name: np.array([one[name] for one in outputs], float) for name in outputs[0]}


def assert_same_posterior(ours, theirs):
    """Means, and mean absolute deviations, of chains x draws x values agree within 4.5 MCSEs."""
    centre = theirs.mean(axis=(0, 1))
    for moment in (lambda x: x, lambda x: np.abs(x - centre)):
        means, variances = [], []
        for draws in (moment(ours), moment(theirs)):
            ess = run_r("mixing_diagnostics", draws=draws.swapaxes(0, 1))["ess_bulk"].to_numpy()
            assert ess.min() > 50, "too few effective draws to detect a difference"
            means.append(draws.mean(axis=(0, 1)))
            variances.append(draws.var(axis=(0, 1)) / ess)
        assert np.abs((means[0] - means[1]) / np.sqrt(sum(variances))).max() < 4.5


def by_chain(draws):
    return draws.to_numpy().reshape(draws.index.get_level_values("chain").max(), -1, draws.shape[1])


def effects_of(fit):
    """The draws of the effects, in the order of the columns of (-1, -W, V)."""
    return fit.draws().filter(regex=r"^(intercept|(alpha|eta|delta|mu)\[)").to_numpy()


def quietly(function, *args, **options):
    """For chains that are too short to converge, on purpose."""
    with warnings.catch_warnings(action="ignore", category=pb.PyirtWarning):
        return function(*args, **options)


def specification_of(data, weights=WEIGHTS, **options):
    """What `fit_learning` would sample."""

    with patch.object(fitting, "fit_specified", lambda specification, *_: specification):
        return pb.fit_learning(data, weights, **options)


def rscript(script, *arguments):
    """Run one of this folder's R scripts in a plain R process."""
    path = Path(__file__).with_name(script)
    command = [tools.r_home() / "bin" / "Rscript", path, *map(str, arguments)]
    variables = os.environ | tools.r_environment() | {"OMP_NUM_THREADS": "1"}
    done = subprocess.run(command, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout
