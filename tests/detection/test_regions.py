from dataclasses import replace

import numpy as np
import pytest
from scenes import scene_with

from hogdet.core.boxes import centres, sizes
from hogdet.detection.pyramid import Pyramid
from hogdet.detection.templates.scan import scan_pyramid
from hogdet.kernels.scan.hits import BOX, SCORE


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("peaks", [False, True])
def test_regions_hold_each_wanted_hit_of_the_full_scan_once(kite_templates, seed, peaks):
    sliding_window = kite_templates.model.sliding_window.with_floor(-9)
    sliding_window = replace(sliding_window, steps_per_stride=1 + seed % 2)
    pyramid = Pyramid(scene_with([[100, 80, 144, 135]], size=(640, 480)))
    random = np.random.default_rng(seed)
    corners, least = random.uniform(-30, (640, 480), (5, 2)), random.uniform(42, 60, 5)
    regions = np.c_[corners, corners + random.uniform(40, 120, (5, 2)), least, 1.2 * least]

    full = scan_pyramid(sliding_window, pyramid, None, None, peaks)
    part = scan_pyramid(sliding_window, pyramid, None, None, peaks, regions)

    def listed(table):
        return [tuple(row) for row in np.c_[table[:, BOX], table[:, SCORE]].tolist()]

    places = np.c_[centres(full[:, BOX]), sizes(full[:, BOX])[:, 1]][:, None]
    inside = (places >= regions[:, [0, 1, 4]]) & (places <= regions[:, [2, 3, 5]])
    wanted = full[inside.all(axis=2).any(axis=1)]
    assert len(wanted) and len(part) < len(full) / 3
    assert set(listed(wanted)) <= set(listed(part)) <= set(listed(full))
    assert len(set(listed(part))) == len(part)
    assert not len(scan_pyramid(sliding_window, pyramid, None, None, peaks, regions[:0]))
