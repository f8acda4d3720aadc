"""`export_r`."""

import os
from pathlib import Path

from pyirt_bridge.core.errors import DataError, listing, warn
from pyirt_bridge.core.options import flag, public, require
from pyirt_bridge.irt.fit import IrtFit
from pyirt_bridge.learning.fit import LearningFit
from pyirt_bridge.output.scripts.mirt import fit_files, study_files
from pyirt_bridge.output.scripts.plain_mirt import chain_files
from pyirt_bridge.output.scripts.stan import learning_files, not_repeated
from pyirt_bridge.plain_mirt.results import MirtObject
from pyirt_bridge.studies.invariance.result import InvarianceStudy
from pyirt_bridge.studies.learning import LearningStudy


@public
def export_r(
    result: IrtFit | InvarianceStudy | LearningFit | LearningStudy | MirtObject,
    folder: str | os.PathLike[str],
    *,
    overwrite: bool = False,
) -> Path:
    """Write the responses and an R script that repeats the analysis; return the script's path.

    The script needs mirt, or rstan and loo, and not this package. The responses go without the
    index that identifies people.
    """
    require(result, IrtFit, InvarianceStudy, LearningFit, LearningStudy, MirtObject)
    folder, gaps = Path(folder), []
    if folder.is_file():
        raise DataError(f"{folder} is a file. export_r() writes several, so name a folder.")
    if isinstance(result, IrtFit):
        files = fit_files(result)
    elif isinstance(result, InvarianceStudy):
        files = study_files(result)
    elif isinstance(result, MirtObject):
        files = chain_files(result)
    else:
        files, gaps = learning_files(result), not_repeated(result)
    taken = [name for name in files if (folder / name).exists()]
    if not flag("overwrite", overwrite) and taken:
        raise DataError(
            f"{folder} already holds {listing(taken)}. Name another folder, or pass overwrite=True."
        )
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content, encoding="utf-8")
    warn(f"The R script does not repeat {gap}" for gap in gaps)
    return folder / "analysis.R"
