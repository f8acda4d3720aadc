"""What mirt's arguments and functions are for, by their names in R, where that shapes a call."""

RESPONSES = ("data", "dat", "fulldata", "tabdata", "response.pattern", "predat", "postdat")
PER_PERSON = (*RESPONSES, "group", "covdata", "survey.weights", "weights", "Theta", "fixedTheta")
DATA_FRAMES = ("covdata", "itemdesign", "pars")
"""Any other table of numbers is a matrix."""
MATRICES = ("Theta", "customTheta", "fixedTheta", "custom_theta", "Theta_nodes")
"""One column may come as a vector."""
SYNTAX = ("model", "model2", "input")
LABELS = ("invariance", "groups2test", "focal_name")
"""Here a number is a label. Elsewhere it is a position."""
FORMULAS = ("formula", "item.formula", "fixed", "random", "lr.fixed", "lr.random", "structure")
SETTINGS = ("technical", "control", "par.settings")
FUNCTIONS = (
    *("f", "fn", "P", "gr", "hss", "gen", "den", "density", "boot.fun", "group.fun", "probfun"),
    *("custom_den", "customPriorFun", "MCEM_draws", "eqfun", "ineqfun", "eval_g_eq", "eval_g_ineq"),
)
WITHOUT_FUNCTIONS = "For such a call, go on in R from export_r() or to_r()."
ATTRIBUTES = ("itemtype", "DIF_coefficients", "class")
"""Of a table, which mirt reads again."""
INVARIANCE = (
    *("slopes", "intercepts", "covariances", "free_means", "free_var"),
    *("free_mean", "free_vars", "free_variance", "free_variances", ""),
)
ROW_A_PERSON = (
    *("fscores", "personfit", "imputeMissing", "estfun.AllModelClass", "key2binary", "poly2dich"),
    *("remap.distance", "reverse.score", "RCI", "fixef"),
)
"""The functions whose tables take the index of the data."""
