"""Installing as the README says, and running both main jobs outside the checkout."""

import os
import shutil
import stat
import subprocess
import sys

import pytest

from tests.support.plain_r import ROOT
from tests.support.scripts import python

pytestmark = pytest.mark.slow

BOTH_JOBS = """
    import pyirt_bridge as pb
    print(pb.__file__)
    japan = pb.load_dataset("fims").query("country == 'Japan'").drop(columns="country")
    study = pb.invariance_study(japan, group="sex", fast=True)
    assert study.tables["flags"].query("status == 'flagged'")["item"].tolist() == ["M1PTI18"]
    pb.report(study, "report.html")
    pb.export_r(study, "r")
    learning = pb.learning_study(
        pb.load_dataset("fraction"), pb.load_dataset("fraction_weights"),
        models=["LLTM", "OSLM"], as_published=True, ability_sd="free", seed=1,
    )
    assert learning.tables["comparison"].set_index("model")["elpd_loo"].idxmax() == "OSLM"
"""


def call(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]


MICROMAMBA = shutil.which("micromamba") or ROOT / ".bootstrap" / "env" / "bin" / "micromamba"


def new_environment(prefix, specification, *from_pip):
    channel = ["--override-channels", "--channel", "conda-forge"]
    call(MICROMAMBA, "create", "--yes", "--prefix", prefix, *channel, *specification)
    call(MICROMAMBA, "run", "--prefix", prefix, "pip", "install", "--no-cache-dir", *from_pip)
    return prefix / "bin" / "python"


def wheel(folder):
    """`build` makes the sdist, and then the wheel from that."""
    call(sys.executable, "-m", "build", "--outdir", folder, ROOT)
    return next(folder.glob("*.whl"))


@pytest.mark.parametrize("source", [wheel, lambda _: f"git+{ROOT.as_uri()}"], ids=["wheel", "git"])
def test_both_jobs_run_from_a_read_only_install(source, tmp_path):
    specification = ["--file", ROOT / "environment.yml"]
    interpreter = new_environment(tmp_path / "env", specification, source(tmp_path / "dist"))
    (package,) = (tmp_path / "env").glob("lib/python3.15/site-packages/pyirt_bridge")
    files = [package, *package.rglob("*")]
    for path in files:
        path.chmod(path.stat().st_mode & ~stat.S_IWUSR)
    work = tmp_path / "my wörk"
    work.mkdir()
    printed = python(BOTH_JOBS, work, interpreter, XDG_CACHE_HOME=str(work / "the cache"))
    assert printed.startswith(str(package))
    # Root may write anywhere, so see that nothing was.
    assert [package, *package.rglob("*")] == files
    call(tmp_path / "env" / "bin" / "pyirt-bridge", "doctor", cwd=work, env={})
    shutil.rmtree(tmp_path / "env", ignore_errors=True)


def test_parity_on_mirt_1_45_with_r_4_4(tmp_path):
    packages = ["python=3.15", "pip", "r-base=4.4", "r-mirt=1.45", "r-jsonlite"]
    packages += ["zlib", "liblzma-devel"]
    older = ["rpy2==3.6.4", "rpy2-rinterface==3.6.3", "rpy2-robjects==3.6.3"]  # for R 4.4
    interpreter = new_environment(tmp_path / "env", packages, "-e", ROOT, "pytest", *older)
    tests = ["irt/test_fit_parity.py", "irt/test_dif.py", "invariance/test_study_parity.py"]
    options = ["-p", "no:cacheprovider", "--tb=short", *(f"tests/{name}" for name in tests)]
    call(interpreter, "-m", "pytest", *options, cwd=ROOT, env=os.environ | {"PYTHONPATH": ""})
    shutil.rmtree(tmp_path / "env")
