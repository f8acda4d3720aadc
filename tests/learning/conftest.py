import pytest

import pyirt_bridge as pb
from pyirt_bridge.engines.stan_cache import executable
from pyirt_bridge.engines.tasks import Task, run
from tests.learning.support import FORMS, SHORT, WEIGHTS, quietly, two_forms


@pytest.fixture(scope="session")
def programs():
    """Compiled side by side, which a cold cache would otherwise do one after another."""
    names = ["random_weights", "fixed_weights", "general"]
    paths = run([Task(executable, {"program": name}) for name in names], label="Compiling")
    return dict(zip(names, paths, strict=True))


@pytest.fixture(scope="session")
def form_data():
    return two_forms(140)


@pytest.fixture(scope="session")
def short_fits(programs, form_data):
    """Short chains, for what holds at any draws."""
    options = FORMS | SHORT | {"seed": 1}
    models = {"OSLM": None, "RWOSLM": ["turn", "add"], "RWLLTM": ["add"]}
    return {
        name: quietly(pb.fit_learning, form_data, WEIGHTS, model=name, random=random, **options)
        for name, random in models.items()
    }
