"""Every table that a result gives, by name, as CSV text that depends on no code of ours."""

import inspect
import io
import zipfile
from contextlib import suppress

import pandas as pd

import pyirt_bridge as pb
from tests.learning.support import quietly

_NO_TABLE = ("to_r", "to_arviz", "fit", "scale", "correlations")
_OPTIONS = {"plausible_values": [{"seed": 1}]} | {
    name: [{"unit": unit} for unit in ("response", "person", "item")]
    for name in ("waic", "loo", "pointwise")
}


def every_table(result):
    """Each as a call to make. A study's fits count too."""
    calls = {}
    for name, method in inspect.getmembers(type(result), inspect.isfunction):
        if not name.startswith("_") and name not in _NO_TABLE:
            for options in _OPTIONS.get(name, [{}]):
                key = "-".join([name, *map(str, options.values())])
                calls[key] = lambda f=method, options=options: quietly(f, result, **options)
    for name, table in getattr(result, "tables", {}).items():
        calls[f"tables/{name}"] = table.copy
    fits = getattr(result, "fits", {})
    if isinstance(result, pb.InvarianceStudy):
        scales = result.record.settings.get("scales")
        fits = {name: result.scale(name).fit() for name in scales or ()} or {"final": result.fit()}
    if isinstance(result, pb.MirtObject):
        calls["values"] = lambda: pb.mirt.mod2values(result)
    for name, fit in fits.items():
        calls |= {f"{name}/{key}": call for key, call in every_table(fit).items()}
    return calls


def as_text(table):
    flat = table.set_axis([str(column) for column in table.columns.to_flat_index()], axis=1)
    return flat.to_csv(float_format="%.12g", lineterminator="\n")


def parsed(text):
    return pd.read_csv(io.StringIO(text))


def freeze(path):
    """Write a saved result's tables beside it."""
    with zipfile.ZipFile(path.with_suffix(".zip"), "w", zipfile.ZIP_LZMA) as archive:
        for name, call in every_table(pb.load(path)).items():
            with suppress(pb.DataError):  # The LLTM has no practice effects.
                archive.writestr(f"{name}.csv", as_text(call()))


def frozen(path):
    with zipfile.ZipFile(path.with_suffix(".zip")) as archive:
        return {
            name.removesuffix(".csv"): parsed(archive.read(name).decode())
            for name in archive.namelist()
        }
