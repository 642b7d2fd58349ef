import io
import os
import struct
import zlib
from types import SimpleNamespace

import av
import cv2
import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from PIL import Image, ImageOps

from hogdet import HogdetError
from hogdet.media import levels
from hogdet.media.images import list_images, read_header, read_image, read_pages

RGB = np.random.default_rng(0).integers(0, 256, (12, 20, 3), dtype=np.uint8)
RGB[0, :2] = [[0], [255]]
GREY = RGB[..., :1].copy()
RAMP = np.tile(np.uint8(range(256)), (48, 1))


@pytest.fixture(params=["whole", "in strips"])
def any_size(request, monkeypatch):
    if request.param == "in strips":
        monkeypatch.setattr(levels, "STRIP_PIXELS", 100)


def saved(image, path, **options):
    (image if isinstance(image, Image.Image) else Image.fromarray(image)).save(path, **options)
    return path


def test_a_clean_array_is_not_copied():
    assert read_image(RGB) is RGB
    assert np.shares_memory(read_image(GREY[..., 0]), GREY)


def test_views_and_read_only_arrays_equal_a_fresh_copy():
    frozen = RGB.copy()
    frozen.flags.writeable = False
    for view in (RGB[::2, 3:], RGB[..., ::-1], np.asfortranarray(RGB), frozen):
        pixels = read_image(view)
        assert pixels.flags.c_contiguous and np.array_equal(pixels, view)


def test_bgr_applies_to_arrays_and_not_to_files(tmp_path):
    path = saved(RGB, tmp_path / "größe 写真.png")
    assert np.array_equal(read_image(RGB[..., ::-1].copy(), bgr=True), RGB)
    assert np.array_equal(read_image(cv2.cvtColor(RGB, cv2.COLOR_RGB2BGRA), bgr=True), RGB)
    assert np.array_equal(read_image(path, bgr=True), RGB)


def test_grey_has_one_channel(tmp_path):
    for source in (GREY, GREY[..., 0], saved(GREY[..., 0], tmp_path / "a.pgm")):
        assert np.array_equal(read_image(source), GREY)


@pytest.mark.parametrize("colours", [RGB, GREY], ids=["RGBA", "LA"])
def test_alpha_is_blended_onto_white(tmp_path, any_size, colours):
    opacity = RGB[::-1, :, 1:2]
    expected = np.rint(colours * (opacity / 255) + 255.0 - opacity)
    both = np.dstack([colours, opacity])
    for source in (both, both / 255, saved(both, tmp_path / "a.png")):
        assert np.array_equal(read_image(source), expected)


def test_palette_one_bit_and_cmyk_go_by_their_mode(tmp_path, any_size):
    palette = Image.fromarray(np.tile(np.uint8([0, 1, 2]), (50, 1)))
    palette.putpalette([200, 0, 0, 0, 0, 90, 1, 2, 3])
    pixels = read_image(saved(palette, tmp_path / "a.png", transparency=2))
    assert pixels[-1].tolist() == [[200, 0, 0], [0, 0, 90], [255, 255, 255]]
    bits = GREY[..., 0] > 127
    for source in (bits, saved(bits, tmp_path / "b.png")):
        assert np.array_equal(read_image(source)[..., 0], bits * 255)
    cmyk = Image.fromarray(RGB).convert("CMYK")
    assert np.array_equal(read_image(saved(cmyk, tmp_path / "c.tif")), RGB)


@pytest.mark.parametrize("brightness", [1, 8])
@pytest.mark.parametrize(
    "widen",
    [
        lambda v: v / 255,
        lambda v: v.astype(np.float32) / 255,
        lambda v: v.astype(np.float16),
        lambda v: v.astype(np.int64),
        lambda v: v.astype(">u2") * np.uint16(257),
    ],
)
def test_eight_bit_data_in_a_wider_type_comes_back_exactly(any_size, widen, brightness):
    assert np.array_equal(read_image(widen(RGB // brightness)), RGB // brightness)


@pytest.mark.parametrize(
    ("black", "white"),
    [(0, 1023), (0, 4095), (0, 65535), (29000, 30000), (0, 1.02), (-1, 1), (0, 0.2), (0, 1e-7)],
)
def test_any_range_keeps_its_gradients(black, white):
    values = black + GREY / 255 * (white - black)
    values = np.rint(values).astype(np.uint16) if white > 255 else values
    assert np.array_equal(read_image(values), GREY)


@pytest.mark.parametrize("suffix", ["png", "tif"])
@pytest.mark.parametrize("expected", [GREY, RGB], ids=["grey", "colour"])
@pytest.mark.parametrize("white", [4095, 65535])
def test_sixteen_bit_files(tmp_path, any_size, suffix, expected, white):
    path = tmp_path / f"a.{suffix}"
    cv2.imwrite(str(path), np.rint(expected[..., ::-1] / 255 * white).astype(np.uint16))
    assert np.array_equal(read_image(path), expected)


@pytest.mark.parametrize("white", [4095, 65535])
def test_every_layout_of_sixteen_bits_keeps_its_low_bytes(tmp_path, white):
    deep = np.rint(RGB / 255 * white).astype(np.uint16)
    opacity = RGB[::-1, :, 1:2]
    veiled = np.dstack([deep, opacity * np.uint16(257)])
    cv2.imwrite(str(tmp_path / "rgba.png"), veiled[..., [2, 1, 0, 3]])
    tifffile.imwrite(tmp_path / "rgba.tif", veiled, compression="zlib", byteorder=">")
    tifffile.imwrite(tmp_path / "white-is-0.tif", white - deep[..., 0], photometric="miniswhite")
    (tmp_path / "a.ppm").write_bytes(b"P6 20 12 65535\n" + deep.astype(">u2").tobytes())
    with av.open(str(tmp_path / "la.png"), "w") as png:
        codec = (stream := png.add_stream("png")).codec_context
        codec.width, codec.height, codec.pix_fmt = 20, 12, "ya16be"
        frame = av.VideoFrame.from_ndarray(veiled[..., [0, 0, 0, 3]].copy(), format="rgba64le")
        png.mux(stream.encode(frame) + stream.encode(None))
    blended = read_image(np.dstack([RGB, opacity]))
    expected = {"a.ppm": RGB, "white-is-0.tif": GREY, "la.png": blended[..., :1]}
    for path in tmp_path.iterdir():
        assert np.abs(read_image(path) - np.int16(expected.get(path.name, blended))).max() <= 1


@pytest.mark.parametrize("defect", [np.s_[0, 0], np.s_[9:11, 9:11], np.s_[:, 7]])
@pytest.mark.parametrize(("black", "step"), [(29000, 3), (0, 16), (0, 1)])
@pytest.mark.parametrize("colours", [1, 3])
def test_dead_and_hot_pixels_change_no_other(tmp_path, defect, black, step, colours):
    clean = black + step * np.dstack([RAMP.astype(np.uint16)] * colours)
    sound = np.ones(RAMP.shape, bool)
    sound[defect] = False
    for value in (0, 65535):
        flawed = clean.copy()
        flawed[defect] = value
        cv2.imwrite(path := str(tmp_path / "a.png"), flawed)
        for source in (flawed, np.float32(flawed), path):
            assert np.array_equal(read_image(source)[sound], read_image(clean)[sound])


def test_a_small_object_and_fine_lines_are_no_defects():
    ground = 1000 + RAMP.astype(np.uint16) // 8
    spot, lines = ground.copy(), ground.copy()
    spot[20:25, 20:25], lines[::8] = 3000, 3000
    for values in (spot, lines):
        values[24, 24] = 4000
        assert read_image(values)[24, 23:25, 0].tolist() == [187, 249]


@pytest.mark.parametrize("kind", [np.uint8, np.float32])
def test_a_fourth_channel_of_zeros_is_padding(kind):
    padded = np.dstack([RGB, 0 * GREY]).astype(kind)
    assert np.array_equal(read_image(padded), RGB)
    assert np.array_equal(read_image(padded, bgr=True), RGB[..., ::-1])


def test_bytes_and_file_objects_read_as_their_file(tmp_path):
    cv2.imwrite(path := str(tmp_path / "a.png"), RGB[..., ::-1] * np.uint16(257))
    data = (tmp_path / "a.png").read_bytes()
    with open(path, "rb") as file, open(path) as text:  # noqa: PTH123
        pipe = SimpleNamespace(read=lambda: data)
        for source in (data, bytearray(data), file, pipe, saved(RGB, io.BytesIO(), format="PNG")):
            assert np.array_equal(read_image(source), RGB)
        with pytest.raises(HogdetError, match='mode "rb"'):
            read_image(text)
    with pytest.raises(HogdetError, match=r"bytes: .*cut short"):
        read_image(data[:-200])


@pytest.mark.skipif(os.name == "nt", reason="it names a pipe by its descriptor")
@pytest.mark.parametrize("format", ["PNG", "TIFF"])
def test_a_pipe_reads_as_its_file(format):
    reading, writing = os.pipe()
    with open(reading, "rb"):  # noqa: PTH123
        with open(writing, "wb") as pipe:  # noqa: PTH123
            pipe.write(saved(RGB, io.BytesIO(), format=format).getvalue())
        assert np.array_equal(read_image(f"/dev/fd/{reading}"), RGB)


@pytest.mark.parametrize("suffix", ["tif", "gif", "png", "webp"])
def test_every_page_is_read(tmp_path, suffix):
    first, *others = (Image.fromarray(np.roll(GREY[..., 0], n)) for n in range(3))
    path = tmp_path / f"a.{suffix}"
    first.save(path, save_all=True, append_images=others, lossless=True)
    numbers, pages = zip(*read_pages(path), strict=True)
    assert numbers == (0, 1, 2)
    assert all(np.array_equal(pages[n][..., :1], np.roll(GREY, n)) for n in numbers)
    assert np.array_equal(read_image(path), pages[0])


def test_pages_may_be_deep_and_of_any_size_but_a_preview_is_none(tmp_path):
    for name, more in {"one.tif": [], "two.tif": [RGB[:5] * np.uint16(16)]}.items():
        with tifffile.TiffWriter(tmp_path / name) as tiff:
            tiff.write(RGB)
            tiff.write(RGB[::2, ::2], subfiletype=1)
            for page in more:
                tiff.write(page)
    photo = Image.fromarray(RGB)
    photo.save(tmp_path / "phone.jpg", "MPO", save_all=True, append_images=[photo])
    for name in ("one.tif", "phone.jpg"):
        assert [number for number, _ in read_pages(tmp_path / name)] == [None]
    _, (number, pixels) = read_pages(tmp_path / "two.tif")
    assert number == 1 and np.abs(pixels - np.int16(RGB[:5])).max() <= 1


@pytest.mark.parametrize("options", [{}, {"optimize": True}, {"restart_marker_rows": 1}])
@pytest.mark.parametrize("mode", ["RGB", "L", "CMYK"])
def test_a_jpeg_whose_data_ends_early_is_named(mode, options):
    photo = Image.fromarray(np.tile(RGB, (10, 10, 1))).convert(mode)
    data = saved(photo, io.BytesIO(), format="JPEG", **options).getvalue()
    half = len(data) // 2
    for damaged in (data[:half] + b"\xff\xd9", data[:half] + b"\xff\xd9" + data[half:]):
        with pytest.raises(HogdetError, match="damaged or cut short"):
            read_image(damaged)


@pytest.mark.parametrize("mode", ["RGB", "L", "CMYK"])
@pytest.mark.parametrize("read", [read_image, read_header])
def test_a_progressive_jpeg_that_lacks_its_last_scans_is_named(tmp_path, mode, read):
    photo = Image.fromarray(np.tile(RGB, (10, 10, 1))).convert(mode)
    data = saved(photo, tmp_path / "a.jpg", progressive=True, comment=b"\xff\xd9").read_bytes()
    read(tmp_path / "a.jpg")
    for end in np.linspace(700, data.rindex(b"\xff\xda"), 9, dtype=int):
        (tmp_path / "a.jpg").write_bytes(data[:end] + b"\xff\xd9")
        with pytest.raises(HogdetError, match="damaged or cut short"):
            read(tmp_path / "a.jpg")


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_rows": 1}])
def test_a_jpeg_may_really_end_in_grey(options):
    letterboxed = np.pad(RGB, ((0, 40), (0, 0), (0, 0)), constant_values=128)
    data = saved(letterboxed, io.BytesIO(), format="JPEG", **options).getvalue()
    assert read_image(data + b"a camera's own notes")[-1, -1].tolist() == [128] * 3


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_nan_and_infinity_raise(tmp_path, bad):
    values = np.float32([[0, bad]])
    with pytest.raises(HogdetError, match="NaN or infinity"):
        read_image(values)
    with pytest.raises(HogdetError, match=r"a\.tif: .*NaN or infinity"):
        read_image(saved(values, tmp_path / "a.tif"))


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_rotation_is_applied_once(tmp_path, any_size, suffix, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    path = saved(RGB, tmp_path / f"a.{suffix}", exif=exif)
    with Image.open(path) as image:
        expected = ImageOps.exif_transpose(image)
    assert read_header(path).size == expected.size == ((12, 20) if orientation > 4 else (20, 12))
    with Image.open(path) as image:
        for source in (path, image, expected):
            assert np.array_equal(read_image(source), expected)


@pytest.mark.parametrize("read", [read_image, read_header])
def test_unreadable_files_are_named(tmp_path, read):
    (tmp_path / "cut.jpg").write_bytes(saved(RGB, tmp_path / "a.jpg").read_bytes()[:-60])
    (tmp_path / "empty.jpg").touch()
    (tmp_path / "phone.heic").write_bytes(b"\0\0\0\x18ftypheic" + bytes(64))
    causes = {"cut.jpg": "cut short", "empty.jpg": "empty", "phone.heic": "save it as JPEG"}
    for name, cause in (causes | {"absent.jpg": "check the path"}).items():
        with pytest.raises(HogdetError, match=f"{name}: .*{cause}"):
            read(tmp_path / name)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [13_300, 100_000])
def test_a_file_past_the_limit_is_refused_from_its_header(tmp_path, side):
    data = bytearray(saved(RGB, tmp_path / "a.png").read_bytes())
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    (tmp_path / "a.png").write_bytes(data)
    with pytest.raises(HogdetError, match="over 175 megapixels"):
        read_image(tmp_path / "a.png")


@pytest.mark.parametrize(
    ("source", "message"),
    [(None, "cv2.imread"), ([[1]], "not list"), (np.zeros((3, 9, 9)), r"shape \(3, 9, 9\)")],
)
def test_what_is_no_image_is_explained(source, message):
    with pytest.raises(HogdetError, match=message):
        read_image(source)


def test_listing_is_sorted_and_skips_clutter(tmp_path):
    for name in ["b.JPG", "a.x.png", "._a.jpg", "Thumbs.db", "__MACOSX/c.jpg", "more/d.tif"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert [path.name for path in list_images(tmp_path)] == ["a.x.png", "b.JPG", "d.tif"]


@given(
    arrays.arrays(
        st.sampled_from(["?", "u1", "i1", "u2", "i8", "u8", "f2", "f4", "f8"]),
        st.tuples(st.integers(0, 4), st.integers(0, 4), st.integers(1, 4)),
    )
)
def test_any_array_gives_clean_pixels_in_the_same_order(values):
    before = values.tobytes()
    try:
        pixels = read_image(values)
    except HogdetError:
        assert not (np.abs(values.astype(float)) < 1e307).all()
        return
    assert pixels.shape == (*values.shape[:2], 3 if values.shape[2] > 2 else 1)
    assert pixels.dtype == np.uint8 and pixels.flags.c_contiguous and values.tobytes() == before
    if pixels.shape == values.shape:
        assert (np.diff(pixels.ravel()[values.ravel().argsort()].astype(int)) >= 0).all()


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "BMP", "GIF", "WEBP", "PPM"])
@given(data=st.data())
def test_a_damaged_file_reads_or_is_named(tmp_path_factory, format, data):
    content = bytearray(saved(RGB, io.BytesIO(), format=format).getvalue())
    position = data.draw(st.integers(0, len(content) - 1))
    content[position : position + data.draw(st.sampled_from([1, 9999]))] = b"\x03"
    path = tmp_path_factory.getbasetemp() / "damaged"
    path.write_bytes(content)
    try:
        assert read_image(path).shape[1::-1] == read_header(path).size
    except HogdetError as error:
        assert str(error).startswith(str(path))
