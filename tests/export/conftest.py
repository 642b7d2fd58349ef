import pytest
from altered import of_three_classes, oriented
from exports import NAMES
from PIL import Image
from skimage import data

import hogdet


@pytest.fixture(scope="session")
def upright():
    """With a threshold of 0, every box that a search makes is compared."""
    return hogdet.load("pedestrian").with_threshold(0)


@pytest.fixture(scope="session")
def turning(upright):
    return hogdet.Detector(oriented(of_three_classes(upright.model, NAMES)))


@pytest.fixture(scope="session")
def pictures(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pictures")
    images = {
        "a.ppm": data.astronaut()[:301, :427],
        "b.ppm": data.chelsea(),
        "c.pgm": data.camera(),
    }
    for name, image in images.items():
        Image.fromarray(image).save(folder / name)
    return [folder / name for name in images]
