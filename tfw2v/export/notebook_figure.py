"""A Figure that a notebook shows. A plain one needs pyplot, which would keep it for ever."""

import io

from matplotlib.figure import Figure


class NotebookFigure(Figure):
    """A Figure that gives IPython its picture."""

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        self.savefig(picture, format="png")
        return picture.getvalue()
