"""Small parts of the real data sets, and the same as plain R reads them."""

from functools import cache

import pyirt_bridge as pb

PASSAGES = {"a": "R040Q02:R040Q04", "b": "R110*", "c": "R216Q01:R216Q04"}
TRAITS = {"N": "N1:N3", "C": "C1:C3"}


@cache
def reading():
    """Twelve binary items in three passages, and sex."""
    data = pb.load_dataset("reading")
    return data.filter(regex="R040Q0[2-4]|R110|R216Q0[1-4]|sex").iloc[::2].reset_index(drop=True)


@cache
def traits():
    """Six items of two traits, in three categories, and gender. No answer is missing."""
    data = pb.load_dataset("bfi")[["N1", "N2", "N3", "C1", "C2", "C3", "gender"]].dropna()[:500]
    items = data.columns[:6]
    return data.assign(**{name: (data[name] + 1) // 2 for name in items}).reset_index(drop=True)


@cache
def science():
    return pb.load_dataset("science")


def tables():
    return {"reading": reading(), "traits": traits(), "science": science()}


IN_R = """
    x <- reading[1:12]; sex <- factor(reading$sex); passage <- rep(1:3, each = 4)
    y <- traits[1:6]; gender <- factor(traits$gender); free <- c("free_means", "free_var")
    two <- "N = 1-3\\nC = 4-6\\nCOV = N*C"
"""
