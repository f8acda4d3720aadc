import pytest

import pyirt_bridge as pb
from tests.plain_mirt.support import maths, pupils


@pytest.fixture(scope="package")
def items():
    return maths()


@pytest.fixture(scope="package")
def people():
    return pupils()


@pytest.fixture(scope="package")
def mod(items):
    return pb.mirt.mirt(items, 1, SE=True)


@pytest.fixture(scope="package")
def awkward(items, people):
    """Labels that R or mirt would rewrite, refuse or misread."""
    names = ["item 1", 7, "GROUP", 'a"); stop("', "größe", "2.5", "q-7", "I1"]
    ages = people["country"].map({"Australia": "18-25", "Japan": "a,b"})
    return items.set_axis(names, axis=1), ages


@pytest.fixture(scope="package")
def fit(awkward):
    """Its reference is the second group, and its first row has no answers."""
    items, ages = awkward
    data = items.astype(float).assign(age=ages)
    data.iloc[0, :-1] = None
    return pb.fit_irt(data, group="age", reference="a,b", invariance="full")
