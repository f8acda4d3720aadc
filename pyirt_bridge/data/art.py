"""The Abstract Reasoning Test's design and estimates. Its responses are not public.

From Appendix A and Table 2 of Lozano, Embretson and Revuelta (2025), Journal of Intelligence
13(11), 147.
"""

import numpy as np
import pandas as pd

# Per component: alpha, delta (or its mean), and delta's variance between people.
_TABLE_2 = {
    "CR": (-1.585, -0.090, 0.0),
    "PP": (1.017, 0.095, 0.0),
    "AS": (-0.538, -0.022, 0.003),
    "D3": (0.045, -0.004, 0.0),
    "D2": (0.213, -0.060, 0.0),
    "Overlay": (-0.503, -0.066, 0.0),
    "Distortion": (-0.004, -0.017, 0.042),
    "Fusion": (-0.906, -0.125, 0.0),
}
# Per component, one digit an item, in the order of administration.
_WEIGHTS = {
    "CR": "1101101011100000101001001000000011",
    "PP": "2001000011100000101000002000001000",
    "AS": "0000010000010111010210110111000000",
    "D3": "0121002200002000100002000000242002",
    "D2": "0000000000000000000000010000000330",
    "Overlay": "0110111111011001110110111110010111",
    "Distortion": "0000000000000000000000000000101001",
    "Fusion": "0000100011010110000000001000000000",
}


def art_weights() -> pd.DataFrame:
    table = pd.DataFrame({name: list(map(int, digits)) for name, digits in _WEIGHTS.items()})
    return table.set_axis([f"i{j + 1:02}" for j in range(len(table))]).rename_axis("item")


def art_effects() -> pd.DataFrame:
    """The constrained RWOSLM's posterior means, as `simulate_learning` takes them."""
    table = pd.DataFrame.from_dict(_TABLE_2, orient="index", columns=["alpha", "delta", "sigma"])
    return table.assign(sigma=np.sqrt(table["sigma"])).rename_axis("component")
