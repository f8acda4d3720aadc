"""Random numbers depend on the call alone."""

import pytest

import pyirt_bridge as pb
from tests.plain_mirt.support import SHORT, in_r, numbers
from tests.support.plain_r import assert_same

pytestmark = pytest.mark.filterwarnings("ignore:MHRM terminated")
m = pb.mirt


def test_a_seed_gives_plain_rs_draws(items, mod):
    theirs = in_r(
        """
        stochastic <- function(...) {
          mirt(maths, 1, method = "MHRM", draws = 50, technical = c(short, ...))
        }
        mod <- mirt(maths, 1, SE = TRUE)
        found <- list(stochastic(), stochastic(set.seed = 3))
        set.seed(3)
        found[[3]] <- fscores(mod, plausible.draws = 2)
        set.seed(3)
        found[[4]] <- multipleGroup(maths, 1, pupils$sex, nruns = 2, return_max = FALSE, TOL = 0.1)
        lapply(found, numbers)
        """
    )
    usual, seeded = (
        m.mirt(items, 1, method="MHRM", draws=50, technical=SHORT, seed=seed) for seed in (None, 3)
    )
    assert (usual.record.seed, seeded.record.seed) == (12345, 3)
    assert theirs[0] != theirs[1]
    assert_same(numbers(usual), theirs[0])
    assert_same(numbers(seeded), theirs[1])
    assert_same(numbers(m.fscores(mod, plausible_draws=2, seed=3)), theirs[2])
    sex = pb.load_dataset("fims")["sex"][items.index]
    runs = m.multipleGroup(items, 1, sex, nruns=2, return_max=False, TOL=0.1, seed=3)
    assert_same(numbers(runs), theirs[3])
    assert numbers(runs[0]) != numbers(runs[1])


def test_without_a_seed_draws_do_not_depend_on_earlier_calls_and_say_so(items, mod):
    with pb.workers(1):
        with pytest.warns(pb.PyirtWarning, match="Pass seed="):
            first = m.simdata(model=mod, N=30)
        # This leaves R's seed at the clock's.
        m.mirt(items, 1, method="MHRM", draws=50, technical=SHORT)
        with pytest.warns(pb.PyirtWarning, match="Pass seed="):
            assert m.simdata(model=mod, N=30).equals(first)
    assert not m.simdata(model=mod, N=30, seed=1).equals(first)


@pytest.mark.filterwarnings("error")
def test_a_call_that_draws_nothing_is_silent(items):
    assert m.mirt(items, 1).record.seed is None


@pytest.mark.slow
def test_a_seed_keeps_mixedmirts_own_technical_default(items, people):
    theirs = in_r(
        """
        technical <- c(eval(formals(mixedmirt)$technical), set.seed = 4)
        numbers(mixedmirt(maths[, 1:4], pupils, fixed = ~ 0 + items + sex, technical = technical))
        """
    )
    mod = m.mixedmirt(items.iloc[:, :4], people, fixed=m.formula("~ 0 + items + sex"), seed=4)
    assert_same(numbers(mod), theirs)
