"""What other software printed for responses that are public.

LSAT 6 and 7 are from Bock and Lieberman (1970); verbal aggression is from Smits, De Boeck and
Vansteelandt (2004).
"""

# From the manual of the R package mirt. The RMSEA's interval is 90%.
LSAT7_ITEMS = """
item    a1     d
Item 1  0.988  1.856
Item 2  1.081  0.808
Item 3  1.706  1.804
Item 4  0.765  0.486
Item 5  0.736  1.855
"""
LSAT7_FIT = """
logLik     AIC      BIC
-2658.805  5337.61  5386.688
"""
LSAT7_M2 = """
M2        df  p           RMSEA                                SRMSR
11.93769  5   0.03565165  0.0372683 (0.008950922, 0.06496573)  0.03195919
"""

# Printed output of the R package ltm, with standard errors.
LSAT6_ITEMS = """
item    b                 a
Item 1  -3.3597 (0.8669)  0.8254 (0.2581)
Item 2  -1.3696 (0.3073)  0.7229 (0.1867)
Item 3  -0.2799 (0.0997)  0.8905 (0.2326)
Item 4  -1.8659 (0.4341)  0.6886 (0.1852)
Item 5  -3.1236 (0.8700)  0.6575 (0.2100)
"""
LSAT6_FIT = """
logLik     AIC       BIC
-2466.653  4953.307  5002.384
"""

# From mirt's manual: one slope for all items.
LSAT6_1PL_ITEMS = """
item    d
Item 1  2.730
Item 2  0.999
Item 3  0.240
Item 4  1.307
Item 5  2.100
"""
LSAT6_1PL_FIT = """
logLik     common_slope  M2     df  p      SRMSR
-2466.938  0.755         5.293  9   0.808  0.022
"""

# Easiness and its standard error in the LLTM, from the vignette of the R package eirm 0.5, which
# maximises a Laplace approximation.
VERBAL_AGGRESSION = {
    "situother": (1.7437027, 0.10145090),
    "situself": (0.7158127, 0.09775376),
    "btypescold": (-1.0551642, 0.06803581),
    "btypeshout": (-2.0421978, 0.07292877),
    "modedo": (-0.6715770, 0.05621055),
}
