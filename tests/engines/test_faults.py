"""Crashes, interrupts, threads, pools and other people's R settings, each for real."""

import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest

import pyirt_bridge as pb
from pyirt_bridge.engines.tasks import Task, run, run_r
from tests.support.scripts import python, start_python, wait_for
from tests.support.simulated import binary

DATA = binary(n=200)


def log_lik(data=DATA):
    return pb.fit_irt(data, group="group", standard_errors=False).fit_stats()["log_lik"].item()


def worker():
    return psutil.Process(int(run_r("Sys.getpid")[0]))


def test_r_errors_and_warnings_arrive_as_pythons():
    with pytest.raises(pb.RError, match="non-numeric argument"):
        run_r("log", x="text")
    with pytest.warns(pb.RWarning, match="NaNs produced"):
        run_r("log", x=-1.0)
    with pytest.raises(pb.SetupError, match=r"micromamba install .* r-absent"):
        run_r("package_data", name="x", package="absent")


def test_integer_and_logical_na_arrive_as_nan():
    assert np.isnan(run_r("match", x=[1, 5], table=[1])).tolist() == [False, True]
    assert np.isnan(run_r("as.logical", x=["TRUE", "?"])).tolist() == [False, True]


def test_a_worker_killed_mid_fit_is_replaced():
    data = binary(n=3000)
    expected, victim = log_lik(data), worker()
    idle = sum(victim.cpu_times()[:2])

    def kill():
        wait_for(lambda: sum(victim.cpu_times()[:2]) > idle + 0.05)
        victim.kill()

    killer = threading.Thread(target=kill)
    killer.start()
    assert log_lik(data) == expected
    killer.join()
    assert worker().pid != victim.pid


def test_a_task_that_always_crashes_gives_an_error_and_the_next_call_works():
    with pytest.raises(pb.RError, match="died twice"):
        run([Task(os.abort, {})], label="Crashing")
    assert run_r("sqrt", x=4.0) == 2


def test_calls_from_threads():
    with ThreadPoolExecutor(4) as threads:
        assert set(threads.map(log_lik, [DATA] * 4)) == {log_lik()}


@pytest.mark.parametrize(
    ("guard", "method"), [("True", "fork"), ('__name__ == "__main__"', "forkserver")]
)
def test_calls_from_a_multiprocessing_pool_and_a_script_without_a_guard(guard, method, tmp_path):
    """Only Python's own forkserver needs the guard."""
    python(
        f"""
        import multiprocessing, pyirt_bridge as pb
        if {guard}:
            data = pb.load_dataset("lsat7")
            expected = pb.fit_irt(data)
            with multiprocessing.get_context("{method}").Pool(2) as pool:
                fits = pool.map(pb.fit_irt, [data, data])
            assert all(fit.items().equals(expected.items()) for fit in fits)
            assert fits[0].m2().equals(expected.m2())
        """,
        tmp_path,
    )


def test_calls_from_a_jupyter_kernel():
    import nbclient
    import nbformat

    cell = "import pyirt_bridge as pb; pb.fit_irt(pb.load_dataset('lsat7'))"
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell)])
    nbclient.execute(notebook, kernel_name="python3")
    (output,) = notebook.cells[0].outputs
    assert "-2658.805" in output.data["text/html"]


def test_another_rs_settings_are_ignored_and_paths_may_hold_spaces(tmp_path):
    home = tmp_path / "Zoë Müller"
    (home / "library" / "mirt").mkdir(parents=True)
    (home / "library" / "mirt" / "DESCRIPTION").write_text("Package: mirt\nVersion: 0.1\n")
    (home / ".Rprofile").write_text("quit(status = 3)\n")
    (home / ".Renviron").write_text(f"R_LIBS='{home / 'library'}'\n")
    variables = {name: str(home) for name in ("HOME", "TMPDIR", "R_HOME")}
    python(
        """
        import pyirt_bridge as pb
        fit = pb.fit_irt(pb.load_dataset("lsat7"))
        pb.save(fit, "résultat 1.pyirt")
        assert pb.load("résultat 1.pyirt").record.versions["mirt"] != "0.1"
        """,
        home,
        R_LIBS_USER=str(home / "library"),
        **variables,
    )


BEFORE_WORK = """
        import pathlib, signal, pyirt_bridge as pb
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
        ready = pathlib.Path("ready").touch
"""
WORK = {
    "sweep": """
        fit = pb.fit_irt(pb.simulate_matrices(cohorts=2011, seed=1).iloc[:, :-1], group="sex",
                         invariance="full", fast=True, standard_errors=False)
        ready(); pb.dif(fit, fast=False)
    """,
    "study": """
        pb.load_dataset("lsat7")
        ready(); pb.invariance_study(pb.simulate_matrices(seed=1), group="sex", by="cohort")
    """,
    "sampler": """
        ready(); pb.fit_learning(pb.load_dataset("fraction"), pb.load_dataset("fraction_weights"),
                                 model="RWOSLM", iter_warmup=100_000)
    """,
}


@pytest.mark.parametrize("work", WORK)
def test_ctrl_c_stops_the_work_and_leaves_nothing(work, tmp_path, request):
    scratch = tmp_path / "temporary"
    scratch.mkdir()
    process = start_python(BEFORE_WORK + WORK[work], tmp_path, TMPDIR=str(scratch))
    request.addfinalizer(lambda: process.send_signal(signal.SIGINT))
    family = psutil.Process(process.pid)
    wait_for((tmp_path / "ready").exists)
    if work == "sampler":
        wait_for(lambda: any(scratch.glob("**/*.csv")), seconds=300)
    time.sleep(3)
    children = family.children(recursive=True)
    os.killpg(process.pid, signal.SIGINT)
    # The promise is two seconds; how soon belongs to the benchmarks. Unstopped, all take minutes.
    assert process.wait(timeout=20) != 0
    assert process.stderr.read().rstrip().endswith("KeyboardInterrupt")
    wait_for(lambda: not any(c.is_running() and c.status() != "zombie" for c in children), 10)
    assert list(scratch.iterdir()) == []


def test_no_more_workers_start_than_there_are_tasks(tmp_path):
    python(
        """
        import multiprocessing, pyirt_bridge as pb
        with pb.workers(8):
            pb.fit_irt(pb.load_dataset("lsat7")).m2()
        assert len(multiprocessing.active_children()) == 1
        """,
        tmp_path,
    )


def test_progress_shows_on_a_terminal_only():
    script = (
        "import sys, contextlib, pyirt_bridge as pb\n"
        "from pyirt_bridge.engines.tasks import run, r_task\n"
        "task = [r_task('Sys.sleep', time=2.2)]\n"
        "run(task, label='Shown')\n"
        "with pb.quiet(): run(task, label='Hidden')\n"
    )
    main, terminal = os.openpty()
    os.set_blocking(main, False)
    variables = os.environ | {"TQDM_NCOLS": "80", "TQDM_NROWS": "24"}
    command = [sys.executable, "-c", script]
    piped = subprocess.Popen(command, stderr=subprocess.PIPE, env=variables)
    subprocess.run(command, stderr=terminal, env=variables, check=True)
    shown = os.read(main, 10**6).decode()
    assert "Shown" in shown
    assert "Hidden" not in shown
    assert piped.communicate()[1] == b""


def test_work_too_large_for_a_memory_cap_is_refused_and_a_study_goes_on(tmp_path):
    python(
        """
        import resource
        resource.setrlimit(resource.RLIMIT_AS, (6 * 10**9, 6 * 10**9))
        import numpy as np, pandas as pd, pytest, pyirt_bridge as pb
        items = pd.DataFrame({"slope": 1.0, "intercept": np.linspace(-1, 1, 150)})
        data = pb.simulate_irt(items, {"A": 150, "B": 150}, seed=1)
        study = pb.invariance_study(data, group="group", model="Rasch", fast=True, alpha=0.001)
        assert study.tables["models"]["m2"].isna().all()
        assert any("M2 is left out" in note and "GB" in note for note in study.record.notes)
        assert len(study.tables["impact"]) == 2
        with pytest.raises(pb.DataError, match="M2 for 150 items .* needs about 32.8 GB"):
            study.fit().m2()
        """,
        tmp_path,
    )


@pytest.mark.slow
def test_500_fits_do_not_grow_a_worker():
    sizes = []
    for _ in range(7):
        for seed in range(100):
            log_lik(binary(n=200, seed=seed))
        sizes.append(worker().memory_info().rss)
    # The first 200 fits fill the heap that R starts with.
    assert max(sizes[2:]) - sizes[1] < 20e6, sizes


@pytest.mark.slow
def test_two_processes_compile_one_program_at_once(tmp_path):
    script = """
        import pyirt_bridge as pb
        data, weights = pb.load_dataset("fraction"), pb.load_dataset("fraction_weights")
        print(pb.fit_learning(data, weights, model="LLTM", seed=1).summary().to_json())
    """
    cache = tmp_path / "shared cachè"
    both = [start_python(script, tmp_path, PYIRT_BRIDGE_CACHE=str(cache)) for _ in range(2)]
    first, second = (process.communicate() for process in both)
    assert [process.returncode for process in both] == [0, 0], (first, second)
    assert first[0] == second[0]
    assert len(list(cache.glob("stan/*.sha256"))) == 1
