"""Which pictures without labels are kept for training to learn from."""

import pytest
from PIL import Image

from hogdet.datasets import read_dataset


def folder(root, pictures, **tables):
    for name in pictures:
        (root / name).parent.mkdir(exist_ok=True)
        Image.new("RGB", (40, 40)).save(root / name)
    for table, name in tables.items():
        rows = f"filename,class,xmin,ymin,xmax,ymax\n{name},nut,5,5,30,30\n"
        (root / f"{table}.csv").write_text(rows)
    return root


def unlabelled(data, **options):
    return [path.name for path in read_dataset(data, **options).unlabelled]


def test_those_beside_the_labelled_ones_and_in_a_folder_named_for_them(tmp_path):
    folder(tmp_path, ["a.png", "b.png", "unlabelled/c.png", "other/d.png"], labels="a.png")
    assert unlabelled(tmp_path) == ["b.png", "c.png"]
    assert len(read_dataset(tmp_path)) == 1
    for other in ("skip", "background"):
        assert unlabelled(tmp_path, unlabelled=other) == []
    assert unlabelled(read_dataset(tmp_path), unlabelled="skip") == []


@pytest.mark.parametrize("given", [".", "labels.csv"])
def test_never_a_test_picture(tmp_path, given):
    pictures = ["a.png", "b.png", "c.png", "test_1.png", "valid/d.png"]
    folder(tmp_path, pictures, labels="a.png", test="c.png")
    assert unlabelled(tmp_path / given) == ["b.png"]


def test_a_picture_that_another_set_labels_is_labelled(tmp_path):
    folder(tmp_path, ["a.png", "b.png", "c.png"], monday="a.png", tuesday="b.png")
    assert unlabelled([tmp_path / "monday.csv", tmp_path / "tuesday.csv"]) == ["c.png"]
