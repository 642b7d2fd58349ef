"""Animated GIF, PNG and WebP files: their timing, and writing them."""

from collections.abc import Sequence
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

from PIL import Image, ImageSequence, PngImagePlugin

_SUFFIXES = {"GIF": ".gif", "WEBP": ".webp", "PNG": ".png", "AVIF": ".webp"}
"""What each format that can move is saved as."""
USUAL_MILLISECONDS = 100  # Browsers show a frame that has no duration for this long.


class Animation(NamedTuple):
    suffix: str
    frames: int


def animation_in(path: Path) -> Animation | None:
    if path.suffix.lower() in (".jpg", ".jpeg") or not path.is_file():
        return None
    # Whoever reads the picture will say what is wrong with it.
    with suppress(Exception), Image.open(path) as image:
        if image.format in _SUFFIXES and getattr(image, "is_animated", False):
            return Animation(_SUFFIXES[image.format], getattr(image, "n_frames", 0))
    return None


def read_timing(path: Path) -> tuple[list[float], int | None]:
    """Each frame's milliseconds, and how often they are played: 0 is for ever."""
    with Image.open(path) as image:
        loop, durations = image.info.get("loop"), []
        for frame in ImageSequence.Iterator(image):
            frame.load()  # Only then does a WebP know.
            durations.append(frame.info.get("duration") or USUAL_MILLISECONDS)
    return durations, loop


def encode_animation(
    frames: Sequence[Image.Image],
    timing: tuple[list[float], int | None],
    suffix: str,
    comment: str,
) -> bytes:
    text = PngImagePlugin.PngInfo()
    text.add_text("Comment", comment)
    by_suffix: dict[str, dict[str, Any]] = {
        ".gif": {"format": "GIF", "comment": comment},
        ".png": {"format": "PNG", "pnginfo": text, "compress_level": 1},
        ".webp": {"format": "WEBP", "xmp": comment.encode(), "quality": 90},
    }
    (durations, loop), encoded = timing, BytesIO()
    options: dict[str, Any] = by_suffix[suffix] | ({} if loop is None else {"loop": loop})
    frames[0].save(encoded, save_all=True, append_images=frames[1:], duration=durations, **options)
    return encoded.getvalue()
