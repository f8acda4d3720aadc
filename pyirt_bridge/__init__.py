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
from pyirt_bridge.data.number_tables import read_measures, read_weights
from pyirt_bridge.engines.tasks import quiet, workers
from pyirt_bridge.irt.dif.dif import dif
from pyirt_bridge.irt.dimensionality import Dimensionality, dimensionality
from pyirt_bridge.irt.fit import IrtFit
from pyirt_bridge.irt.fitting import fit_irt
from pyirt_bridge.irt.simulation import simulate_irt
from pyirt_bridge.learning.fit import LearningFit
from pyirt_bridge.learning.fitting import fit_learning
from pyirt_bridge.learning.simulation import simulate_learning
from pyirt_bridge.learning.tables.explained import explain_difficulty
from pyirt_bridge.output.plots.comparison import plot_comparison
from pyirt_bridge.output.plots.dimensionality import plot_dimensionality
from pyirt_bridge.output.plots.invariance import plot_flags, plot_impact, plot_item_parameters
from pyirt_bridge.output.plots.irt import (
    plot_expected_score,
    plot_information,
    plot_item_curves,
    plot_sum_scores,
)
from pyirt_bridge.output.plots.learning import (
    plot_difficulty,
    plot_intervals,
    plot_item_difficulty,
    plot_ppc,
    plot_traces,
)
from pyirt_bridge.output.plots.simulation import plot_power, plot_recovery
from pyirt_bridge.output.reports.report import report
from pyirt_bridge.output.scripts.export import export_r
from pyirt_bridge.plain_mirt.functions import mirt
from pyirt_bridge.plain_mirt.results import MirtObject, MirtPlot
from pyirt_bridge.studies.compare import compare
from pyirt_bridge.studies.invariance.result import InvarianceStudy
from pyirt_bridge.studies.invariance.sensitivity import AnchorSensitivity, anchor_sensitivity
from pyirt_bridge.studies.invariance.study import invariance_study
from pyirt_bridge.studies.learning import LearningStudy, learning_study
from pyirt_bridge.studies.simulation.matrices_stand_in import simulate_matrices
from pyirt_bridge.studies.simulation.power import DifPower, dif_power
from pyirt_bridge.studies.simulation.recovery import Recovery, recovery
from pyirt_bridge.studies.simulation.replications import replicate
from pyirt_bridge.validation.table_check import TableCheck, check_table

__all__ = [
    "AnchorSensitivity",
    "DataError",
    "DifPower",
    "Dimensionality",
    "InvarianceStudy",
    "IrtFit",
    "LearningFit",
    "LearningStudy",
    "MirtObject",
    "MirtPlot",
    "PyirtError",
    "PyirtWarning",
    "RError",
    "RWarning",
    "Recovery",
    "SetupError",
    "StanError",
    "TableCheck",
    "anchor_sensitivity",
    "check_table",
    "compare",
    "dif",
    "dif_power",
    "dimensionality",
    "explain_difficulty",
    "export_r",
    "fit_irt",
    "fit_learning",
    "invariance_study",
    "learning_study",
    "load",
    "load_dataset",
    "mirt",
    "plot_comparison",
    "plot_difficulty",
    "plot_dimensionality",
    "plot_expected_score",
    "plot_flags",
    "plot_impact",
    "plot_information",
    "plot_intervals",
    "plot_item_curves",
    "plot_item_difficulty",
    "plot_item_parameters",
    "plot_power",
    "plot_ppc",
    "plot_recovery",
    "plot_sum_scores",
    "plot_traces",
    "quiet",
    "read_measures",
    "read_responses",
    "read_weights",
    "recovery",
    "replicate",
    "report",
    "save",
    "simulate_irt",
    "simulate_learning",
    "simulate_matrices",
    "workers",
]
