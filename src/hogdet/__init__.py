"""Train an object detector from a handful of images, and run it in real time on a CPU."""

# Nothing is imported here, not even `typing`: the command cannot catch a Ctrl-C until afterwards.
TYPE_CHECKING = False

if TYPE_CHECKING:
    from typing import Any

    from hogdet.core.detections import Detections
    from hogdet.core.errors import HogdetError
    from hogdet.datasets import Dataset
    from hogdet.detector import Detector, find, load, train
    from hogdet.features.circular import CircularHOG
    from hogdet.features.fhog import FHOG
    from hogdet.features.hog import HOG
    from hogdet.features.hsc import HSC
    from hogdet.features.integral import IntegralHOG
    from hogdet.tracking import Tracker
    from hogdet.training.recipe import Recipe

__all__ = [
    "FHOG",
    "HOG",
    "HSC",
    "CircularHOG",
    "Dataset",
    "Detections",
    "Detector",
    "HogdetError",
    "IntegralHOG",
    "Recipe",
    "Tracker",
    "find",
    "load",
    "train",
]

# Loaded on first use, so that `hogdet --help` does not wait for Numba.
_HOMES = {
    "CircularHOG": "features.circular",
    "Dataset": "datasets",
    "Detections": "core.detections",
    "Detector": "detector",
    "FHOG": "features.fhog",
    "HOG": "features.hog",
    "HSC": "features.hsc",
    "HogdetError": "core.errors",
    "IntegralHOG": "features.integral",
    "Recipe": "training.recipe",
    "Tracker": "tracking",
    "find": "detector",
    "load": "detector",
    "train": "detector",
}


def __getattr__(name: str) -> "Any":
    from importlib import import_module

    from hogdet.core.lazy import submodules_of

    if name in _HOMES:
        return getattr(import_module(f"hogdet.{_HOMES[name]}"), name)
    return submodules_of(__name__)(name)


def __dir__() -> list[str]:
    return __all__
