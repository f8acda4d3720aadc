"""R's exact IRT results as pandas DataFrames."""

from pyirt_bridge.core.errors import (
    DataError,
    PyirtError,
    PyirtWarning,
    RError,
    RWarning,
    SetupError,
    StanError,
)
from pyirt_bridge.core.saving import load, save
from pyirt_bridge.data.datasets import load_dataset
from pyirt_bridge.data.files import read_responses
from pyirt_bridge.engines.tasks import quiet, workers
from pyirt_bridge.irt.dif import dif
from pyirt_bridge.irt.fit import IrtFit, fit_irt
from pyirt_bridge.irt.matrices import simulate_matrices
from pyirt_bridge.irt.simulation import simulate_irt
from pyirt_bridge.learning.explained import explain_difficulty
from pyirt_bridge.learning.fit import LearningFit
from pyirt_bridge.learning.fitting import fit_learning
from pyirt_bridge.learning.simulation import simulate_learning
from pyirt_bridge.studies.compare import compare
from pyirt_bridge.studies.invariance.sensitivity import AnchorSensitivity, anchor_sensitivity
from pyirt_bridge.studies.invariance.study import InvarianceStudy, invariance_study
from pyirt_bridge.studies.learning import LearningStudy, learning_study
from pyirt_bridge.studies.simulation.power import DifPower, dif_power
from pyirt_bridge.studies.simulation.recovery import Recovery, recovery
from pyirt_bridge.studies.simulation.replications import replicate

__all__ = [
    "AnchorSensitivity",
    "DataError",
    "DifPower",
    "InvarianceStudy",
    "IrtFit",
    "LearningFit",
    "LearningStudy",
    "PyirtError",
    "PyirtWarning",
    "RError",
    "RWarning",
    "Recovery",
    "SetupError",
    "StanError",
    "anchor_sensitivity",
    "compare",
    "dif",
    "dif_power",
    "explain_difficulty",
    "fit_irt",
    "fit_learning",
    "invariance_study",
    "learning_study",
    "load",
    "load_dataset",
    "quiet",
    "read_responses",
    "recovery",
    "replicate",
    "save",
    "simulate_irt",
    "simulate_learning",
    "simulate_matrices",
    "workers",
]
