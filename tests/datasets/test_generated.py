"""Generated and damaged label files: the right boxes or one clear line, and never a crash."""

import json
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from label_samples import (
    SAMPLES,
    boxes_of,
    coco,
    createml,
    datumaro,
    label_studio,
    labelme,
    make,
    via,
)

from hogdet import Dataset, HogdetError
from hogdet.datasets import read_dataset
from hogdet.datasets.export import FORMATS, write_labels

FILES = SAMPLES | {
    "data.yaml": {"data.yaml": "train: .\nnames:\n  0: cat\n  1: dog\n"} | SAMPLES["YOLO"]
}
PIECES = ["", "-", "nan", "inf", "1e999", "9" * 30, '"', ",", "\n", "\0", "<", "[]", "{}", "null"]
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=4,
)
NAMES = st.text(st.sampled_from("aZ0 é犬<&\"',;:#=-[\\/"), min_size=1, max_size=6).map(
    lambda text: " ".join(text.split())
)
SPANS = st.lists(st.integers(0, 20), min_size=2, max_size=2, unique=True).map(sorted)
BOXES = st.tuples(SPANS, SPANS).map(lambda s: [4 * s[0][0], 2 * s[1][0], 4 * s[0][1], 2 * s[1][1]])


def assert_sound_or_explained(files):
    with tempfile.TemporaryDirectory() as folder:
        try:
            dataset = read_dataset(make(Path(folder), files))
        except HogdetError as error:
            assert folder in str(error) and "\n" not in str(error)
            return
    assert folder not in dataset.summary()
    for image in dataset.images:
        assert (image.boxes >= 0).all() and (image.boxes <= image.size * 2).all()
        assert (image.boxes[:, 2:] > image.boxes[:, :2]).all()
        assert (image.class_id < len(dataset.class_names)).all()


@pytest.mark.parametrize("format", FILES)
@settings(max_examples=30)
@given(data=st.data())
def test_damaged_text(format, data):
    name, text = next(iter(FILES[format].items()))
    for _ in range(data.draw(st.integers(1, 3))):
        start = data.draw(st.integers(0, len(text)))
        end = start + data.draw(st.sampled_from([0, 1, 2, 5, 9999]))
        text = text[:start] + data.draw(st.sampled_from(PIECES)) + text[end:]
    assert_sound_or_explained(FILES[format] | {name: text})


@pytest.mark.parametrize(
    "document",
    [coco(), labelme(), label_studio(), via(), createml(), datumaro()],
    ids=["COCO", "LabelMe", "Label Studio", "VIA", "CreateML", "Datumaro"],
)
@settings(max_examples=40)
@given(data=st.data())
def test_any_value_in_any_place_of_a_json_file(document, data):
    parent = document = json.loads(json.dumps(document))
    while True:
        key = data.draw(
            st.sampled_from(list(parent if isinstance(parent, dict) else range(len(parent))))
        )
        if (
            not (parent[key] and isinstance(parent[key], dict | list))
            or data.draw(st.integers(0, 4)) == 4
        ):
            break
        parent = parent[key]
    parent[key] = data.draw(VALUES)
    assert_sound_or_explained({"a.json": document})


@pytest.mark.parametrize("format", [*FORMATS, "cvat", "label-studio"])
@given(objects=st.lists(st.tuples(NAMES.filter(len), BOXES), max_size=4, unique_by=repr))
def test_what_is_written_reads_back_the_same(format, objects):
    names, boxes = [name for name, _ in objects], [box for _, box in objects]
    dataset = Dataset.from_arrays([np.zeros((40, 80), np.uint8)], [boxes], [names])
    with tempfile.TemporaryDirectory() as folder:
        write_labels(format, folder, dataset.images, dataset.class_names)
        assert boxes_of(read_dataset(folder)) == objects
