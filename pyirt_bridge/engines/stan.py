"""Running one chain of a Stan program. Only tasks call into it."""

import tempfile
from collections.abc import Iterator
from itertools import batched
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyirt_bridge.core.errors import StanError
from pyirt_bridge.core.storage import stored
from pyirt_bridge.engines.stan_cache import cmdstanpy, executable

type Variables = dict[str, NDArray[np.float32]]
"""Each variable's draws as rows, flattened as Stan does: first index fastest."""

# Single precision holds all of these digits, in half the memory.
_DIGITS = 7


@stored
class Sampler:
    """Settings of Stan's No-U-Turn sampler, under cmdstanpy's names."""

    chains: int
    iter_warmup: int
    iter_sampling: int
    thin: int
    adapt_delta: float
    max_treedepth: int
    seed: int


def sample_chain(
    program: str, data: dict[str, Any], inits: dict[str, Any], sampler: Sampler, chain: int
) -> Variables:
    """Run chain number `chain`, from 1, compiling the program if this machine has not yet."""
    stan = cmdstanpy()
    with tempfile.TemporaryDirectory() as folder, stan.disable_logging():
        for name, values in (("data", data), ("inits", inits)):
            stan.write_stan_json(f"{folder}/{name}.json", values)
        model = stan.CmdStanModel(exe_file=executable(program))
        try:
            model.sample(
                data=f"{folder}/data.json",
                inits=f"{folder}/inits.json",
                **vars(sampler) | {"chains": 1, "thin": 1} | _adaptation(sampler.iter_warmup),
                chain_ids=[chain],
                step_size=0.1,
                sig_figs=_DIGITS,
                output_dir=folder,
                show_progress=False,
            )
        except (RuntimeError, ValueError) as error:
            console = "".join(file.read_text() for file in Path(folder).glob("*stdout.txt"))
            raise StanError(
                f"Stan failed in chain {chain} of {program}: {str(error).splitlines()[0]}\n"
                f"Its output ends:\n{console[-2000:]}"
            ) from None
        return _read_draws(next(Path(folder).glob("*.csv")), sampler.thin)


def _adaptation(warmup: int) -> dict[str, int]:
    """Start with a longer window than Stan's 25 draws, whose noise would spoil good coordinates."""
    return {
        "adapt_init_phase": max(warmup // 10, 1),
        "adapt_metric_window": max(warmup // 4, 1),
        "adapt_step_size": max(warmup // 5, 1),
    }


def _read_draws(file: Path, thin: int) -> Variables:
    """Every `thin`th draw, whose `divergent__` also counts those of the draws skipped after it."""
    with file.open(encoding="utf-8") as text:
        lines = (line for line in text if not line.startswith("#"))
        header = next(lines)
        column = header.split(",").index("divergent__")
        divergent = []

        def kept() -> Iterator[str]:
            for block in batched(lines, thin, strict=False):
                divergent.append(sum(float(line.split(",", column + 1)[column]) for line in block))
                yield block[0]

        table = np.loadtxt(kept(), delimiter=",", dtype=np.float32, ndmin=2)
    table[:, column] = divergent
    names = [column.partition(".")[0] for column in header.strip().split(",")]
    distinct, starts, counts = np.unique(names, return_index=True, return_counts=True)
    return {
        str(name): table[:, start : start + count]
        for name, start, count in zip(distinct, starts, counts, strict=True)
    }
