"""TIFF files from microscopes, satellites and surveys."""

import numpy as np
import pytest
import tifffile
from fakes import BrightDetector, square_at

from hogdet import HogdetError
from hogdet.batch import detect_many
from hogdet.datasets import read_dataset
from hogdet.media.images import read_header, read_image, read_pages

BANDS = np.random.default_rng(0).integers(0, 256, (30, 40, 6), np.uint8)
BANDS[0, :2] = [[0], [255]]
PLANES = np.moveaxis(BANDS, 2, 0)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.tif"


@pytest.mark.parametrize("compression", [None, "lzw", "zstd"])
@pytest.mark.parametrize("kind", ["u1", "u2", "i2", "f4", "f8"])
@pytest.mark.parametrize("count", [3, 4, 6])
@pytest.mark.parametrize("layout", ["contig", "separate"])
def test_plain_bands_give_their_first_three(path, layout, count, kind, compression):
    values = (BANDS[..., :count] if layout == "contig" else PLANES[:count]).astype(kind)
    options = {"planarconfig": layout, "compression": compression, "predictor": bool(compression)}
    tifffile.imwrite(path, values, photometric="minisblack", **options)
    assert np.array_equal(read_image(path), BANDS[..., :3])
    assert read_header(path).size == (40, 30)


def test_bands_can_be_chosen_from_any_source(path):
    tifffile.imwrite(path, BANDS)  # With nothing said, it writes thirty narrow pages.
    for source in (path, path.read_bytes(), BANDS):
        assert np.array_equal(read_image(source, bands=(6, 1, 2)), BANDS[..., [5, 0, 1]])
        assert np.array_equal(read_image(source, bands=[4]), BANDS[..., [3]])
        for wrong, message in (([0], "from 1 to 6"), ([7], "1 to 6"), ([1, 2, 3, 4], "to three")):
            with pytest.raises(HogdetError, match=message):
                read_image(source, bands=wrong)
    tifffile.imwrite(path, BANDS[..., :4])  # The fourth is marked as opacity, as GDAL marks it.
    assert np.array_equal(read_image(path, bands=(4, 1, 2)), BANDS[..., [3, 0, 1]])


def test_infrared_beside_colours_is_no_opacity(path):
    for deep in (BANDS[..., :4], BANDS[..., :4] * np.uint16(257)):
        tifffile.imwrite(path, deep, photometric="rgb", extrasamples=["unspecified"])
        assert np.array_equal(read_image(path), BANDS[..., :3])


@pytest.mark.parametrize("kind", ["u2", "f4"])
def test_a_deep_fourth_band_that_is_nowhere_opaque_is_a_measurement(path, kind):
    deep = BANDS[..., :4].astype(kind) * 16
    tifffile.imwrite(path, deep, photometric="rgb")  # It marks the fourth as opacity unasked.
    assert np.array_equal(read_image(path), read_image(deep[..., :3]))


@pytest.mark.parametrize("count", [6, 24])
def test_channels_that_are_named_as_the_last_axis_are_one_picture(path, count):
    tifffile.imwrite(path, np.tile(BANDS, 4)[..., :count], metadata={"axes": "YXC"})
    assert np.array_equal(read_image(path), BANDS[..., :3])


@pytest.mark.parametrize("codec", ["jpeg2000", "jpegxl", "webp", "lerc", "png"])
def test_an_ordinary_picture_is_read_in_the_codecs_of_maps_and_slides(path, codec):
    lossless = {"lossless": True} if codec in ("webp", "jpegxl") else {}
    tifffile.imwrite(path, BANDS[..., :3], compression=codec, compressionargs=lossless)
    assert np.array_equal(read_image(path), BANDS[..., :3])
    assert read_header(path).size == (40, 30)


def test_bands_that_gdal_marks_as_colours_are_the_default(path):
    items = (
        f'<Item name="COLORINTERP" sample="{sample}" role="colorinterp">{colour}</Item>'
        for sample, colour in enumerate(["Undefined", "Blue", "Green", "Red"])
    )
    tags = [(42112, "s", 0, f"<GDALMetadata>{''.join(items)}</GDALMetadata>", True)]
    tifffile.imwrite(path, BANDS, photometric="minisblack", planarconfig="contig", extratags=tags)
    assert np.array_equal(read_image(path), BANDS[..., [3, 2, 1]])


@pytest.mark.parametrize(
    ("kind", "value", "text"),
    [
        ("f4", -9999, "-9999"),
        ("f4", np.nan, "nan"),
        ("f4", np.finfo("f4").min, "-3.40282e+38"),
        ("f8", -9999.9, "-9999.9"),
        ("i2", -32768, "-32768"),
        ("u2", 65535, "65535"),
        ("u2", 0, "0"),
    ],
)
def test_a_declared_no_data_value_has_no_say_in_the_levels(path, kind, value, text):
    surveyed = (BANDS[..., 0] * np.int16(3) + 9000).astype(kind)
    heights = np.pad(surveyed, ((0, 0), (60, 0)), constant_values=value)
    tifffile.imwrite(path, heights, extratags=[(42113, "s", 0, text, True)])
    assert np.array_equal(read_image(path)[:, 60:], read_image(surveyed))


@pytest.mark.parametrize(
    ("axes", "options"),
    [
        ("TCYX", {"imagej": True}),
        ("ZCYX", {"imagej": True, "truncate": True}),
        ("CZYX", {"ome": True}),
        ("TCYX", {"ome": True, "compression": "lzw"}),
        ("CTYX", {}),
    ],
)
def test_the_channels_of_a_moment_are_one_picture(path, axes, options):
    moments = PLANES.reshape(2, 3, 30, 40) * np.uint16(257)
    stack = moments if axes[1] == "C" else moments.swapaxes(0, 1)
    tifffile.imwrite(path, stack, metadata={"axes": axes}, photometric="minisblack", **options)
    numbers, pictures = zip(*read_pages(path), strict=True)
    assert numbers == (0, 1) and np.array_equal(np.dstack(pictures), BANDS)
    assert np.array_equal(np.dstack([p for _, p in read_pages(path, bands=[2])]), BANDS[..., 1::3])


@pytest.mark.parametrize("kind", ["imagej", "ome"])
def test_a_stack_that_is_called_channels_only_by_default_keeps_its_pages(path, kind):
    # tifffile's own choice of ImageJ's mode depends on its version.
    plain = {"mode": "grayscale"} if kind == "imagej" else {}
    for stack in (np.stack([BANDS[..., :3]] * 2), np.concatenate([PLANES, PLANES])):
        tifffile.imwrite(path, stack, metadata=plain, **{kind: True})
        assert len(list(read_pages(path))) == len(stack)
    named = {"mode": "composite"} if kind == "imagej" else {"Channel": {"Name": ["dye"] * 12}}
    tifffile.imwrite(path, stack, metadata=named, **{kind: True})
    assert np.array_equal(read_image(path, bands=[12]), BANDS[..., 5:])


def test_two_channels_are_red_and_green_and_a_lone_picture_has_no_number(path):
    tifffile.imwrite(path, PLANES[:2], imagej=True, metadata={"axes": "CYX"})
    ((number, pixels),) = read_pages(path)
    assert number is None and np.array_equal(pixels, BANDS[..., :3] * (1, 1, 0))


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_deep_file_is_turned_as_an_ordinary_one_is(tmp_path, path, orientation):
    tags = [(274, "H", 1, orientation, True)]
    tifffile.imwrite(tmp_path / "plain.tif", BANDS[..., :3], extratags=tags)
    deep = PLANES[:3] * np.uint16(257)
    tifffile.imwrite(path, deep, photometric="rgb", planarconfig="separate", extratags=tags)
    assert np.array_equal(read_image(path), read_image(tmp_path / "plain.tif"))


@pytest.mark.parametrize("options", [{}, {"compression": "zlib"}, {"imagej": True}])
def test_a_cut_file_is_named(path, options):
    stack = PLANES * np.uint16(257)
    tifffile.imwrite(path, stack, metadata={"axes": "CYX"}, photometric="minisblack", **options)
    data = path.read_bytes()
    for end in (6, 100, 1000, len(data) // 2):
        path.write_bytes(data[:end])
        with pytest.raises(HogdetError, match=r"a\.tif: .*cut short"):
            list(read_pages(path))


def test_many_bands_count_towards_the_limit(path):
    tifffile.imwrite(path, shape=(9, 9, 200), dtype="u1", planarconfig="contig", metadata=None)
    with tifffile.TiffFile(path, mode="r+") as file:
        for tag in ("ImageWidth", "ImageLength"):
            file.pages[0].tags[tag].overwrite(2000)
    with pytest.raises(HogdetError, match="over 175 megapixels"):
        read_image(path)


def test_a_batch_and_a_labelled_set_take_their_bands(tmp_path, path):
    tifffile.imwrite(path, np.dstack([np.zeros((48, 64, 4), np.uint8), square_at(20)]))
    for bands, boxes in ((None, []), ([5], [[20, 10, 28, 18]])):
        (result,) = detect_many(BrightDetector(), path, bands=bands)
        assert result.detections.xyxy.tolist() == boxes
    (tmp_path / "a.txt").write_text("0 .5 .5 .2 .2")
    assert np.array_equal(read_dataset(tmp_path, bands=(5, 6, 7)).images[0].pixels(), square_at(20))


def test_an_aperio_slide_is_one_picture(path):
    slide = np.tile(BANDS[..., :3], (4, 4, 1))
    options = {"description": "Aperio Image Library", "metadata": None}
    with tifffile.TiffWriter(path) as file:  # Neither smaller copy is marked as one.
        file.write(slide, tile=(16, 16), **options)
        file.write(slide[::4, ::4], **options)
        file.write(slide[::2, ::2], tile=(16, 16), **options)
        file.write(slide[:20, :20], subfiletype=1, **options)
    assert np.array_equal(read_image(path), slide)
    assert len(list(read_pages(path))) == 1
