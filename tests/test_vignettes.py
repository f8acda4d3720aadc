"""The vignettes run, and are kept with their output."""

import nbclient
import nbformat
import pytest

from tests.support.plain_r import ROOT

VIGNETTES = pytest.mark.parametrize(
    "path", sorted(ROOT.glob("vignettes/*.ipynb")), ids=lambda p: p.stem
)


@VIGNETTES
def test_it_is_readable_without_running(path):
    cells = [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    kinds = {output.output_type for cell in cells for output in cell.outputs}
    assert kinds
    assert "error" not in kinds


@pytest.mark.slow
@VIGNETTES
def test_it_runs(path, tmp_path):
    notebook = nbclient.execute(nbformat.read(path, 4), cwd=tmp_path, kernel_name="python3")
    assert any(cell.get("outputs") for cell in notebook.cells)
