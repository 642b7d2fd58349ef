"""Running an export's example, and holding it to Python's results."""

import os
import shutil
import subprocess

import numpy as np
import pytest

NAMES = 'a "b" \\n??/', "</script>é水", "%s */"
"""Class names that must stay text."""


def program(name):
    if not shutil.which(name):
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up(f"{name} is not installed")
    return name


def run(*command, status=0, **options):
    result = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=600, **options)
    assert result.returncode == status, result.stdout[-2000:] + result.stderr[-2000:]
    return result.stdout + result.stderr * bool(status)


def assert_prints_what_python_finds(command, detector, pictures, **options):
    rows = [line.split(" ", 6) for line in run(*command, *pictures, **options).splitlines()]
    found = [detector.detect(each) for each in pictures]
    assert len(rows) > 0
    assert [(row[0], row[6]) for row in rows] == [
        (str(path), name)
        for path, each in zip(pictures, found, strict=True)
        for name in each.class_name
    ]
    expected = np.vstack([np.c_[each.xyxy, each.confidence] for each in found])
    printed = np.array([row[1:6] for row in rows], float)
    np.testing.assert_allclose(printed[:, :4], expected[:, :4], atol=0.001, rtol=0)
    np.testing.assert_allclose(printed[:, 4], expected[:, 4], atol=1e-5, rtol=0)
