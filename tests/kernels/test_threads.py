import threading
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from hogdet import HogdetError
from hogdet.core import threads
from hogdet.core.threads import cpu_quota, even_batches, parallel_map, thread_count


def test_results_keep_their_order_even_when_nested():
    def row(number):
        return parallel_map(lambda other: number * other, range(5), 4)

    assert parallel_map(row, range(30), 4) == [[a * b for b in range(5)] for a in range(30)]


def test_a_batch_ends_when_it_is_full_and_every_thread_has_as_many_items():
    batches = even_batches([30, 1, 1, 1, 20, 1, 1], threads=2, each=10)
    assert list(batches) == [range(2), range(2, 6), range(6, 7)]
    assert list(even_batches([], threads=2, each=10)) == []


def test_items_really_overlap():
    meeting = threading.Barrier(3, timeout=20)
    assert sorted(parallel_map(lambda _: meeting.wait(), range(3), 3)) == [0, 1, 2]


def test_an_error_in_any_thread_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        parallel_map(lambda number: 1 / (number - 7), range(20), 3)


@pytest.mark.parametrize(
    ("group", "files", "cores"),
    [
        ("0::/", {"cpu.max": "150000 100000"}, 2),
        ("0::/", {"cpu.max": "max 100000"}, 64),
        ("0::/a/b", {"a/cpu.max": "50000 100000", "a/b/cpu.max": "max 100000"}, 1),
        (
            "3:cpu,cpuacct:/docker/1f",
            {"cpu/cpu.cfs_quota_us": 300, "cpu/cpu.cfs_period_us": 100},
            3,
        ),
        ("3:cpu:/", {"cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 100}, 64),
    ],
)
def test_the_default_heeds_a_containers_quota(tmp_path, monkeypatch, group, files, cores):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (files | {"proc/self/cgroup": group}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(threads, "cpu_quota", lambda: cpu_quota(tmp_path))
    assert thread_count(None) == cores


def test_the_oldest_threadpoolctl_allowed_knows_the_blas_of_numpy_2():
    """NumPy 2's wheels call it libscipy_openblas, a name that threadpoolctl learned in 3.5."""
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    (wanted,) = (each for each in project["dependencies"] if each.startswith("threadpoolctl"))
    assert "3.4.0" not in Requirement(wanted).specifier


@pytest.mark.parametrize("count", [0, -1, 1.5, "2"])
def test_a_bad_thread_count_is_named(count):
    with pytest.raises(HogdetError, match="threads must be"):
        thread_count(count)
