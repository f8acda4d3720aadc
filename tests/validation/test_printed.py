"""Reading numbers as journals print them."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pyirt_bridge.validation.printed import read_cell


def values(text, **options):
    return {role: number.value for role, number in read_cell(text, **options).items()}


@pytest.mark.parametrize(
    ("text", "value", "rounding", "relation"),
    [
        ("−14,320.8", -14320.8, 0.05, "="),
        (".70", 0.7, 0.005, "="),
        (".513 **", 0.513, 0.0005, "="),
        ("–.09†", -0.09, 0.005, "="),
        ("73,262", 73262, 0.5, "="),
        ("14\u2009320.8", 14320.8, 0.05, "="),
        ("28%", 0.28, 0.005, "="),
        ("1.2e-5", 1.2e-5, 5e-7, "="),
        ("1.2 × 10⁻¹⁵", 1.2e-15, 5e-17, "="),
        ("3 x 10^4", 3e4, 5e3, "="),
        ("0.45²", 0.45, 0.005, "="),
        ("<.001", 0.001, 0, "<"),
        ("< .001***", 0.001, 0, "<"),
        (".001>", 0.001, 0, "<"),
        ("≥.999", 0.999, 0, ">"),
    ],
)
def test_one_number(text, value, rounding, relation):
    [(role, number)] = read_cell(text).items()
    assert (role, number.value, number.relation) == ("value", value, relation)
    assert number.rounding == pytest.approx(rounding, abs=0)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (".70 (.58, .83)", {"value": 0.7, "low": 0.58, "high": 0.83}),
        (".70 (.58,.83)", {"value": 0.7, "low": 0.58, "high": 0.83}),
        ("−.2* [−.4; −.1]", {"value": -0.2, "low": -0.4, "high": -0.1}),
        ("1,112.31 (30.40)", {"value": 1112.31, "spread": 30.4}),
        ("1.5 (0.2) [1.1, 1.9]", {"value": 1.5, "spread": 0.2, "low": 1.1, "high": 1.9}),
        ("(0.12)", {"spread": 0.12}),
        ("0.56–0.82", {"low": 0.56, "high": 0.82}),
        ("−3 to −1", {"low": -3, "high": -1}),
        ("—", {}),
        (" ", {}),
    ],
)
def test_several_numbers_or_none(text, expected):
    assert values(text) == expected


@pytest.mark.parametrize(
    "text", ["33,0845", "0,702", "1,5", "0,70 (0,12)", "1.2.3", "ns", "0.5 0.6", "(.5", "1e999"]
)
def test_what_is_doubtful_is_not_guessed(text):
    assert read_cell(text) is None


def test_decimal_comma():
    found = values("−1.320,70 (0,58; 0,83)", decimal=",")
    assert found == {"value": -1320.7, "low": 0.58, "high": 0.83}


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.floats(-1e7, 1e7), st.integers(0, 5), st.sampled_from(["", ","]))
def test_a_rounded_number_is_within_its_rounding(value, decimals, thousands):
    number = read_cell(f"{value:{thousands}.{decimals}f}".replace("-", "−"))["value"]
    assert number.rounding == pytest.approx(0.5 * 10**-decimals)
    assert abs(number.value - value) <= number.rounding + 1e-8
