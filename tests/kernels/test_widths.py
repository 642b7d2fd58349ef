"""The main kernels, at other vector widths and with every index checked."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

TESTS = Path(__file__).parents[1]


@pytest.mark.parametrize(("bits", "family"), [(128, "arm"), (512, "x86")])
def test_kernels_agree_with_their_plain_versions(bits, family):
    files = ["features/test_fhog.py", "features/test_resample.py", "detection/test_kernels.py"]
    files += ["learn/test_network.py"]
    files += ["detection/test_search.py::test_turned_boxes_share_the_area_that_their_outlines_do"]
    files += ["drop_ins/test_opencv_hog.py::test_every_window_of_a_narrow_image_a_level_at_a_time"]
    files += [
        f"features/test_hsc.py::test_map_matches_the_plain_version[shape{i}-settings{i}]"
        for i in (0, 3, 6)
    ]
    files += ["drop_ins/test_skimage.py::test_photographs[float64]"]
    settings = {"HOGDET_VECTOR_BITS": bits, "HOGDET_PROCESSOR": family, "NUMBA_BOUNDSCHECK": 1}
    run = subprocess.run(
        [sys.executable, "-m", "pytest", "-qx", *(TESTS / file for file in files)],
        env=os.environ | {name: str(value) for name, value in settings.items()},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout[-3000:]
