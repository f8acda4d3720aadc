"""What mirt would ignore, evaluate or misread, and how its own complaints arrive."""

import pytest

import pyirt_bridge as pb

m = pb.mirt


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"SE_typ": "Louis"}, "Unknown argument of mirt.*Did you mean 'SE_type'"),
        ({"NCYCLES": 9}, "Unknown argument of mirt"),
        ({"technical": {"NCYCLE": 9}}, "technical=.*Did you mean 'NCYCLES'"),
        ({"technical": [9]}, "technical= must be a dict"),
        ({"invariance": "slopes"}, "needs several groups"),
        ({"model": 2}, "model= is given twice"),
        ({"guess": {0.1, 0.2}}, "guess= cannot take a set"),
        ({"technical": {"customPriorFun": abs}}, "Python function"),
        ({"seed": -1}, "seed= must be a whole number"),
        ({"seed": 2**31}, "seed= must be at most"),
        ({"seed": 1, "technical": {"set_seed": 2}}, "Give one of them"),
    ],
)
def test_a_fits_bad_option_is_named(items, options, message):
    with pytest.raises(pb.DataError, match=message):
        m.mirt(items, 1, **options)


def test_dots_take_what_they_reach_and_no_more(items, people, mod):
    grouped = m.multipleGroup(items, 1, people["sex"], quadpts=21, TOL=0.01)
    assert "b" in m.coef(grouped, IRTpars=True, simplify=True)["boy"]["items"]
    for call, message in {
        lambda: m.multipleGroup(items, 1, people["sex"], quadpoints=21): "mean 'quadpts'",
        lambda: m.multipleGroup(items, 1, people["sex"], covdata=people): "'covdata'",
        lambda: m.coef(grouped, IRTpar=True): "mean 'IRTpars'",
        lambda: m.M2(mod, na_rm=True): "'na_rm'",
        lambda: m.vcov(mod, simplify=True): "'simplify'",
        lambda: m.wald(mod, None, None, 1): "takes 3 arguments by position",
        lambda: m.coef(items): "takes a fitted model first.*not a DataFrame",
        lambda: m.multipleGroup(items, 1, people["sex"], invariance="slope"): "mean 'slopes'",
        lambda: m.DIF(grouped, "d", items2test=["M1PT2"]): "mean 'M1PTI2'",
        lambda: m.multipleGroup(items, 1, people["sex"][::-1]): "group=.*another order",
        lambda: m.multipleGroup(items, 1, people["sex"], method="MHRM", nruns=2): "the clock",
        lambda: m.mirt(items.iloc[:, [0, 1, 1]]): "'M1PTI2' twice",
        lambda: m.mirt(items, 1, guess=items.mean()[::-1] / 9): "guess=.*another order",
        lambda: m.mirtCluster(2): "pb.workers",
        lambda: m.mirt_model(): "input= is needed",
        lambda: m.itemplot(mod, 1, shiny=True): "interactive",
    }.items():
        with pytest.raises(pb.DataError, match=message):
            call()


def test_text_is_run_only_as_a_marked_formula(items, people, mod, tmp_path):
    witness = tmp_path / "ran"
    code = f"~ I(age * file.create('{witness}'))"
    for call in (
        lambda: m.mirt(items, 1, covdata=people, formula=code),
        lambda: m.mirt(items, 1, covdata=people, formula={"F1": code}),
        lambda: m.mixedmirt(items, people, lr_fixed=[code]),
        lambda: m.mixedmirt(items, people, 1, code),
    ):
        with pytest.raises(pb.DataError, match=r"pb\.mirt\.formula"):
            call()
    for call in (
        lambda: m.itemfit(mod, "X2", group_fun="median"),
        lambda: m.plot(mod, par_settings="col.whitebg"),
        lambda: m.plot(mod, panel="panel.grid"),
    ):
        with pytest.raises(pb.DataError):
            call()
    with pytest.raises(pb.RError, match="not a formula"):
        m.mirt(items, 1, covdata=people, formula=m.formula(f"c(file.create('{witness}'), ~ age)"))
    assert not witness.exists()
    m.mirt(items, 1, covdata=people, formula=m.formula(code), TOL=0.1)
    assert witness.exists()


def test_mirts_warnings_messages_and_errors_arrive(items):
    with pytest.warns(pb.RWarning, match="terminated after 2") as caught:
        mod = m.mirt(items, 1, technical={"NCYCLES": 2})
    assert caught[0].filename == __file__
    assert mod.record.notes == (str(caught[0].message),)
    with pytest.warns(pb.RWarning, match='"M1PTI1" re-mapped'):
        m.mirt(items.assign(M1PTI1=items["M1PTI1"] * 2), 1)
    with pytest.raises(pb.RError, match=r"mirt's mirt\(\) failed: method argument not supported"):
        m.mirt(items, 1, method="ML")
