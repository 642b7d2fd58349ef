"""Photographs show faults that drawn shapes do not. Each floor is well below any seed's score."""

from dataclasses import replace

import pytest

import hogdet
from hogdet.datasets import read_dataset


def some(path, count, split):
    dataset = read_dataset(path, split=split)
    return replace(dataset, images=dataset.images[:: -(-len(dataset) // count)])


@pytest.mark.parametrize(
    ("train", "count", "test", "least_ap50", "least_f1"),
    [
        ("faces/training.xml", 4, "faces/test.json", 0.95, 0.9),
        ("cars/train", 300, "cars/test.json", 0.95, 0.9),
        ("meters/train", 26, "meters/test.json", 0.8, 0.8),
        ("oriented/small_bolts/train", 10, "oriented/small_bolts/test", 0.85, 0.85),
    ],
)
def test_a_few_real_images_give_a_good_model(shared_data, train, count, test, least_ap50, least_f1):
    detector = hogdet.train(some(shared_data / train, count, "train"))
    evaluation = detector.evaluate(some(shared_data / test, 20, "test"))
    assert evaluation.ap50 >= least_ap50
    assert evaluation.f1 >= least_f1


def test_the_pedestrian_model_keeps_its_miss_rate(shared_data):
    assert hogdet.load("pedestrian").evaluate(shared_data / "people/test.json").miss_rate < 0.115
