"""Brings the files of earlier releases up to today's form."""

import math
from typing import Any

import numpy as np

from hogdet.core.arrays import Floats
from hogdet.features.registry import from_table


def from_version_1(model: dict[str, Any], tensors: dict[str, Floats]) -> None:
    """Its verifier scaled each descriptor, projected them, and had a rectifier or a kernel."""
    old = model["verifier"]
    if old is None:
        return
    appearance, gains = old["appearance"], []
    width, height = appearance["window"]["size"]
    for descriptor, gain in zip(appearance["descriptors"], appearance["gains"], strict=True):
        rows, columns = from_table(descriptor["settings"]).grid_shape(height, width)
        gains.append(np.tile(tensors[gain["tensor"]].repeat(columns), rows))
    name = old["projection"]["tensor"]
    tensors[name] = tensors[name] * np.concatenate([*gains, [1, 1]], dtype=np.float32)
    kernel = [] if old["kernel"] is None else [{"type": "GaussianKernel", **old["kernel"]}]
    model["verifier"] = {
        "window": appearance["window"],
        "descriptors": appearance["descriptors"],
        "layers": [
            {"type": "Dense", "weights": old["projection"], "rectified": not kernel},
            *kernel,
            {"type": "Dense", "weights": old["weights"]},
        ],
        "proposer_weight": old["proposer_weight"],
        "second_look": old["second_look"],
    }


def from_version_2(model: dict[str, Any]) -> None:
    """It had one type of model, which scored in quarters of a logit, and fewer numbers in the file.

    The numbers that are filled in here were constants then, and must never change.
    """
    first, fusion, verifier = model.pop("scanner"), model.pop("fusion"), model["verifier"]
    portrait, method = model.pop("linearised", None), fusion.pop("method")
    first["size_slack"], fusion["voting_overlap"] = 1.15, 0.55
    if verifier is not None:
        _verifier_from_version_2(verifier)
    if first.get("type") == "ProposalNetwork":
        del model["window_crops"]
        first |= {
            "floor": 4 * first["floor"], "small_image": 15, "level_ratio": 2**0.5, "reach": 2**0.4,
            "most_enlargement": 4, "smallest_level": 8, "largest_tile": 64, "halo": 2,
            "largest_offset": 2,
        }  # fmt: skip
        fusion |= {"size_weight": 4 * fusion["size_weight"], "second_guess": -1.6, "temperature": 1}
        for curve in (model["calibration"], model["crop_calibration"]):
            curve["slopes"] = [slope / 4 for slope in curve["slopes"]]
        model |= {"type": "NetworkModel", "proposer": first, "linearised": portrait["weights"]}
        model |= {"hopeless_crop": -4, "score_scale": 0.25}
    else:
        first |= {"most_enlargement": 4, "largest_offset": 0.7}
        fusion |= {"second_guess": -0.4, "temperature": 0.25}
        model |= {"type": "TemplateModel", "sliding_window": first}
    if method == "mean-shift":
        fusion |= {
            "type": "MeanShift",
            "bandwidth": 0.2,
            "scale_bandwidth": math.log(1.3),
            "power": 4,
        }
    model["suppression"] = fusion


def _verifier_from_version_2(verifier: dict[str, Any]) -> None:
    verifier["shortlist"] = {
        "budget": verifier.pop("budget", math.inf), "least_height": 8, "looks_an_image": 24,
        "looks_an_object": 3, "overlap": 0.6, "voting_overlap": 0.55, "hits_a_look": 8,
        "likely": -1,
    }  # fmt: skip
    verifier |= {"promising": 4 * verifier.get("promising", -0.3), "largest_offset": 0.7}
    verifier.setdefault("second_weight", 0.5)
    if verifier["layers"][0]["type"] == "Convolution":
        cell = verifier.pop("descriptors")[0]["settings"]["cell"]
        verifier |= {"cell": cell, "runner_up": -8, "clearance": 1.1, "size_gain": 1.5}
    else:
        verifier |= {"type": "DenseVerifier"}
        verifier.pop("squaring", None)
        verifier.pop("size_limits", None)
