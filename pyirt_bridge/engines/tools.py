"""Finding R, CmdStan and the compiler, in an environment that need not be activated."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from pyirt_bridge.core.errors import SetupError

PREFIX = Path(sys.prefix)
PACKAGE = Path(__file__).parent.parent


def source_folder(name: str) -> Path:
    """`r_scripts` or `stan`: inside the package in a wheel, beside it in a checkout."""
    return PACKAGE / name if (PACKAGE / name).is_dir() else PACKAGE.parent / name


def install_command(*packages: str) -> str:
    """The command that puts conda-forge packages where this Python finds them."""
    return f'micromamba install -p "{PREFIX}" -c conda-forge {" ".join(packages)}'


def missing(tool: str, *packages: str) -> SetupError:
    return SetupError(f"{tool} was not found. Install it with: {install_command(*packages)}")


def search_path() -> str:
    """PATH with this Python's own environment first."""
    return os.pathsep.join([str(PREFIX / "bin"), os.environ.get("PATH", os.defpath)])


def temporary_root() -> str:
    """Where temporary files go. Neither R nor make works in a folder whose path has a space."""
    return "/tmp" if " " in tempfile.gettempdir() else tempfile.gettempdir()


def r_home() -> Path:
    """The environment's own R, else the one that R_HOME or the PATH names."""
    for home in (PREFIX / "lib" / "R", os.environ.get("R_HOME")):
        if home and Path(home, "bin", "Rscript").exists():
            return Path(home)
    if program := shutil.which("R"):
        answer = subprocess.run([program, "RHOME"], capture_output=True, text=True, check=False)
        if answer.returncode == 0:
            return Path(answer.stdout.splitlines()[-1])
    raise missing("R", "r-base=4.5")


def r_environment() -> dict[str, str]:
    """Variables under which R starts the same way for everyone."""
    home = r_home()
    variables = {"R_HOME": str(home), "PATH": search_path(), "R_PROFILE_USER": os.devnull}
    variables["TMPDIR"] = temporary_root()
    if home.is_relative_to(PREFIX):
        # Personal libraries belong to another R, whose compiled packages would crash this one.
        variables |= {"R_ENVIRON_USER": os.devnull, "R_LIBS_USER": "NULL", "R_LIBS": ""}
    return variables


def cmdstan_home() -> Path:
    """The environment's own CmdStan, else CMDSTAN, else the newest in ~/.cmdstan."""
    installed = sorted(Path.home().glob(".cmdstan/cmdstan-*"), reverse=True)
    for home in (PREFIX / "bin" / "cmdstan", os.environ.get("CMDSTAN"), *installed):
        if home and Path(home, "bin", "stanc").exists():
            return Path(home)
    raise missing("CmdStan", "cmdstan=2.39")


def compiler() -> Path:
    """The environment's own C++ compiler, which its CmdStan was built with, else the system's."""
    for name in (*sorted(PREFIX.glob("bin/*-c++")), os.environ.get("CXX"), "g++", "clang++"):
        if name and (program := shutil.which(name, path=search_path())):
            return Path(program)
    raise missing("A C++ compiler", "cxx-compiler", "make")
