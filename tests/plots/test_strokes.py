import numpy as np
import pytest

from hogdet import FHOG, HOG, HSC, CircularHOG, IntegralHOG
from hogdet.plots import draw_codes, draw_descriptor, draw_dictionary


def stripes(degrees):
    """Their edges run at right angles to this direction."""
    y, x = np.indices((48, 48))
    across = x * np.cos(np.radians(degrees)) + y * np.sin(np.radians(degrees))
    return (127 + 100 * np.sin(across * 0.8)).astype(np.uint8)


@pytest.mark.parametrize("degrees", [40, 100])
@pytest.mark.parametrize(
    "descriptor",
    [HOG(), CircularHOG(), IntegralHOG(box=48), FHOG(), HSC(), HSC(dimensions=40)],
    ids=lambda each: type(each).__name__,
)
def test_strokes_run_along_the_edges(descriptor, degrees):
    descriptor.fit([stripes(angle) for angle in range(0, 180, 10)])
    picture = np.asarray(draw_descriptor(descriptor, stripes(degrees)), float)
    assert picture.shape == (192, 192)
    down, across = np.gradient(picture)
    drawn = np.degrees(np.angle(((across + 1j * down) ** 2).sum())) / 2 % 180
    assert drawn == pytest.approx(degrees, abs=12)


def test_a_flat_image_is_drawn_black():
    assert draw_descriptor(HOG(), np.full((16, 16), 90, np.uint8)).getextrema() == (0, 0)


def test_a_pixel_has_the_colour_that_frames_its_atom():
    descriptor = HSC(atoms=2, patch=3)
    descriptor.dictionary = np.float32([[[-1, 0, 1]] * 3, [[-1] * 3, [0] * 3, [1] * 3]]) / 6**0.5
    edge = np.zeros((16, 16), np.uint8)
    edge[8:] = 200
    sheet, codes = draw_dictionary(descriptor), draw_codes(descriptor, edge)
    assert codes.getpixel((8, 2)) == (0, 0, 0)
    assert codes.getpixel((8, 8)) == sheet.getpixel((sheet.width - 5, 4)) != sheet.getpixel((4, 4))
