"""The class of our figures. Importing this imports matplotlib."""

import io

from matplotlib.figure import Figure


class NotebookFigure(Figure):
    """Shows itself in a notebook without pyplot, which would keep every figure alive."""

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        self.savefig(picture, format="png", dpi=110)
        return picture.getvalue()
