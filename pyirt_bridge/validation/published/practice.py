"""Lozano, Embretson and Revuelta (2025), Journal of Intelligence 13(11), 147.

The design and Table 2's posterior means are in `data.art`.
"""

N_PEOPLE = 765

TABLE_1 = """
model         elpd_waic  p_waic  waic     elpd_loo  p_loo   looic
RWOSLM        -14320.8   1060.8  28641.7  -14330.5  1070.5  28661.0
RWOSLM_const  -14326.0   848.2   28652.0  -14331.5  853.6   28662.9
OSLM          -14339.8   653.9   28679.5  -14341.4  655.5   28682.8
RWLLTM        -14805.8   1052.0  29611.7  -14812.6  1058.7  29625.2
LLTM          -14814.3   646.8   29628.6  -14816.1  648.6   29632.3
"""

# The constrained RWOSLM.
TABLE_2 = """
parameter  component   sd     conf_low  conf_high
alpha      CR          0.103  -1.784    -1.391
delta      CR          0.011  -0.112    -0.068
alpha      PP          0.069  0.892     1.156
delta      PP          0.010  0.075     0.115
alpha      AS          0.072  -0.674    -0.399
mu         AS          0.009  -0.040    -0.004
variance   AS          0.001  0.001     0.004
alpha      D3          0.064  -0.080    0.171
delta      D3          0.005  -0.014    0.006
alpha      D2          0.045  0.122     0.305
delta      D2          0.015  -0.089    -0.030
alpha      Overlay     0.106  -0.719    -0.290
delta      Overlay     0.008  -0.080    -0.051
alpha      Distortion  0.092  -0.184    0.176
mu         Distortion  0.075  -0.168    0.136
variance   Distortion  0.011  0.001     0.144
alpha      Fusion      0.122  -1.138    -0.673
delta      Fusion      0.034  -0.191    -0.059
"""
