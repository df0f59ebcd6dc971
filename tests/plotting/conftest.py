from io import BytesIO

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.image import imread
from matplotlib.text import Text
from scipy.spatial import ConvexHull, Delaunay


@pytest.fixture
def egg():
    """Make a closed, lopsided mesh in RAS; also return each vertex's direction from the centre."""

    def make(hemi, size=1500, radii=(10, 16, 12)):
        height = np.linspace(-1, 1, size + 2)[1:-1]
        angle = np.arange(size) * np.pi * (3 - np.sqrt(5))
        ring = np.sqrt(1 - height**2)
        unit = np.column_stack([ring * np.cos(angle), ring * np.sin(angle), height])
        faces = ConvexHull(unit).simplices
        inward = np.linalg.det(unit[faces]) < 0
        faces[inward] = faces[inward, ::-1]
        centre = [radii[0] * (-2 if hemi == "L" else 2), -15, 3]
        return unit * radii * (1 + 0.1 * unit[:, 1:2]) + centre, faces, unit

    return make


@pytest.fixture
def sheet():
    """Make a tilted, curved sheet in RAS; also return its rightward and forward parameters, from -1 to 1."""

    def make(hemi):
        right, forward = (a.ravel() for a in np.meshgrid(np.linspace(-1, 1, 21), np.linspace(-1, 1, 41)))
        x = 8 * right + (-25 if hemi == "L" else 25)
        coords = np.column_stack([x, 18 * forward - 20, 4 * right**2 - 9 * forward + right])
        plane = np.column_stack([right, forward])
        return coords, Delaunay(plane).simplices, plane

    return make


@pytest.fixture
def pixels():
    """Save a figure and return its RGB pixels, the bottom row first, as display coordinates count."""

    def render(figure):
        buffer = BytesIO()
        figure.savefig(buffer, format="png")
        buffer.seek(0)
        return imread(buffer)[::-1, :, :3]

    return render


@pytest.fixture
def words():
    """Check that no drawn text is cut off or overlaps other text, and return all of it."""

    def check(figure):
        drawn = {}
        draw = Text.draw

        def record(text, renderer):
            draw(text, renderer)
            if text.get_visible() and text.get_text():
                drawn[text] = Text.get_window_extent(text, renderer).padded(-0.3 * figure.dpi / 72)

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Text, "draw", record)
            FigureCanvasAgg(figure).draw()
        boxes = list(drawn.items())
        for i, (text, box) in enumerate(boxes):
            assert figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max), text
            assert not [(text, other) for other, its in boxes[:i] if box.overlaps(its)]
        return " | ".join(text.get_text().replace("\n", " ") for text in drawn)

    return check
