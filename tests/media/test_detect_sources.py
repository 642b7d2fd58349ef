"""What `detect` and `detect_many` make of each kind of source."""

import io

import numpy as np
import pytest
from fakes import BrightDetector, square_at, write_video
from PIL import Image

import hogdet
from hogdet.batch import detect_many
from hogdet.media import jpeg
from hogdet.media.images import read_image, read_reduced


@pytest.fixture(scope="module")
def person():
    return hogdet.load("pedestrian")


@pytest.fixture
def three_pages(tmp_path):
    first, *others = (Image.fromarray(square_at(x)) for x in range(3))
    first.save(tmp_path / "a.tif", save_all=True, append_images=others)
    return tmp_path / "a.tif"


def test_each_page_has_a_result(three_pages):
    results = detect_many(BrightDetector(), [three_pages, square_at(9)])
    found = [(each.frame, each.detections.xyxy[0, 0]) for each in results]
    assert found == [(0, 0), (1, 1), (2, 2), (None, 9)]


def test_the_pages_before_a_damaged_one_are_kept(three_pages):
    three_pages.write_bytes(three_pages.read_bytes()[:-2000])
    *sound, damaged, after = detect_many(BrightDetector(), [three_pages, square_at(9)])
    assert [each.frame for each in sound] == [0, 1]
    assert "a.tif: the image is damaged" in damaged.error and after.error is None


def test_bytes_and_a_file_object_are_each_one_image():
    Image.fromarray(square_at(7)).save(file := io.BytesIO(), "PNG")
    for source in (file, file.getvalue()):
        (result,) = detect_many(BrightDetector(), source)
        assert result.detections.xyxy[0, 0] == 7


def test_detect_points_to_what_takes_several_pictures(person, three_pages, tmp_path):
    with pytest.raises(hogdet.HogdetError, match=r"a\.tif: it has several pages.*detect_many"):
        person.detect(three_pages)
    with pytest.raises(hogdet.HogdetError, match=r"a\.mkv: it is a video.*detect_video"):
        person.detect(write_video(tmp_path / "a.mkv", [0]))


@pytest.fixture
def every_jpeg_is_large(monkeypatch):
    monkeypatch.setattr(jpeg, "LARGE", 0)


def as_jpeg(picture, orientation=1):
    exif = Image.Exif()
    exif[0x0112] = orientation
    picture.save(file := io.BytesIO(), "JPEG", quality=95, exif=exif)
    return file.getvalue()


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize(("most", "step"), [(1.9, 1), (2, 2), (7.9, 4), (99, 8)])
def test_reduced_pixels_lie_where_they_say(every_jpeg_is_large, orientation, most, step):
    """The size is no multiple of the step, so mirroring shifts the grid."""
    y, x = np.indices((203, 257))
    spot = 250 * np.exp(-((x - 90) ** 2 + (y - 70) ** 2) / 400)
    data = as_jpeg(Image.fromarray(np.uint8(spot)), orientation)

    def centre(pixels):
        places = np.indices(pixels.shape[:2])[::-1] + 0.5
        return np.array([np.average(each, weights=pixels[..., 0]) for each in places])

    whole, reduced = read_image(data), read_reduced(data, lambda *_: most)
    assert (reduced.step, reduced.size) == (step, whole.shape[1::-1])
    pixels, corner = reduced.part((5, 3, *reduced.size))
    np.testing.assert_allclose(centre(pixels) * step + corner, centre(whole), atol=0.2)


@pytest.mark.parametrize("region", [None, (101, 13, 9999, 9999)])
def test_a_reduced_jpeg_gives_the_boxes_of_the_whole(
    every_jpeg_is_large, person, shared_data, region
):
    with Image.open(shared_data / "people/test/scenes/crop001501.jpg") as street:
        large = street.resize((street.width * 3 + 1, street.height * 3 + 1))
    data = as_jpeg(large.transpose(Image.Transpose.ROTATE_90), orientation=6)
    options = {"min_size": 360, "region": region, "min_confidence": 0.8, "threads": 1}
    reduced, whole = (person.detect(each, **options) for each in (data, read_image(data)))
    assert reduced.image_size == large.size and len(reduced) == len(whole) > 0
    gaps = np.abs(reduced.xyxy[:, None] - whole.xyxy).max(axis=2).min(axis=1)
    assert 0 < gaps.max() < 0.05 * np.ptp(whole.xyxy[:, 1::2], axis=1).min()
