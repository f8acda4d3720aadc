"""Prints the median seconds of the PyPI package mirt's DIF sweep, on two cores, for a CSV."""

import statistics
import sys
import timeit

import mirt
import pandas as pd

if __name__ == "__main__":
    data = pd.read_csv(sys.argv[1])
    groups = data.pop("sex").to_numpy(str)
    runs = timeit.repeat(lambda: mirt.dif(data.to_numpy(), groups, n_jobs=2), number=1, repeat=3)
    print(statistics.median(runs))
