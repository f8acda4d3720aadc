"""Both commands on small simulated data, with real R and Stan."""

import numpy as np
import pandas as pd
import pytest

import pyirt_bridge as pb
from tests.support import simulated


def test_invariance(command, tmp_path):
    data = simulated.binary(n=300, bias=2).replace({"group": {"A": "01", "B": "02"}})
    data.loc[0, "group"] = "NA"
    data.loc[1, "q1"] = 9
    table = data.rename_axis("pupil").to_csv(sep=";")
    (tmp_path / "scores.csv").write_text(f"Simulated scores\n\n{table}", encoding="utf-16")

    code, output = command(
        "invariance scores.csv --id pupil --group group --reference 02 --missing 9 "
        "--missing-labels NA --anchors q4:q8 --fast --quiet --out out"
    )

    assert code == 0, output
    assert "(reference: 02)" in output
    assert "1 row(s) above the header were skipped" in output
    assert "1 row(s) with no group were left out" in output
    flags = pd.read_csv(tmp_path / "out" / "flags.csv")
    assert flags.query("status == 'flagged'")["item"].tolist() == ["q2"]
    assert pb.load(tmp_path / "out" / "study.pyirt").fit().groups()["n"].sum() == 599


def test_learning(command, tmp_path):
    random = np.random.default_rng(1)
    weights = pd.DataFrame({"add": [1, 0, 1] * 4, "carry": [0, 1, 1] * 4}).rename("q{}".format)
    ability = random.normal(size=200)
    logits = ability[:, None] - weights.to_numpy() @ [-1, 1]
    data = pd.DataFrame(logits > random.logistic(size=logits.shape), columns=weights.index)
    data.rename("{:03}".format).rename_axis("id").to_csv(tmp_path / "scores.csv")
    weights.to_excel(tmp_path / "weights.xlsx")
    measures = pd.DataFrame({"id": range(200), "iq": 100 + 15 * ability})[:4:-1]
    measures.to_csv(tmp_path / "iq.csv", sep=";", decimal=",", index=False)

    code, output = command(
        "learning scores.csv --id id --weights weights.xlsx --measures iq.csv --models LLTM "
        "--chains 2 --iter-sampling 400 --seed 1 --quiet --out out"
    )

    assert code == 0, output
    assert "5 people lack a measure" in output
    parameters = pd.read_csv(tmp_path / "out" / "parameters.csv").set_index("component")
    assert parameters.loc[["add", "carry"], "mean"].tolist() == pytest.approx([-1, 1], abs=0.3)
    [correlation] = pd.read_csv(tmp_path / "out" / "correlations.csv").itertuples()
    assert correlation.n == 195
    assert correlation.r > 0.7
    assert pb.load(tmp_path / "out" / "study.pyirt").record.seed == 1
