"""A whole search of a large JPEG, beside only decoding it."""

import io
import tempfile
from collections.abc import Iterator
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps
from timing import Case

import hogdet
from hogdet.cli import main
from hogdet.media.images import list_images

PHOTOS = 6


def phone_photos(data: Path, folder: Path) -> list[Path]:
    """Street scenes enlarged to 12 megapixels, with a sensor's noise so that they weigh as much."""
    scenes, random = list_images(data / "people/test/scenes"), np.random.default_rng(0)
    for scene in scenes[:: len(scenes) // PHOTOS][:PHOTOS]:
        large = ImageOps.fit(Image.open(scene).convert("RGB"), (4000, 3000))
        noisy = np.asarray(large) + random.integers(-5, 6, (3000, 4000, 1), np.int16)
        Image.fromarray(noisy.clip(0, 255).astype(np.uint8)).save(folder / scene.name, quality=92)
    return list_images(folder)


def cases(data: Path, threads: int) -> Iterator[Case]:
    with tempfile.TemporaryDirectory() as folder:
        photos, person = phone_photos(data, Path(folder)), hogdet.load("pedestrian")

        def decode() -> None:
            for photo in photos:
                with Image.open(photo) as image:
                    image.load()

        def detect(size: int) -> None:
            for photo in photos:
                person.detect(photo, min_size=size, threads=threads)

        def command(size: int) -> None:
            options = f"--min-size {size} --threads {threads}"
            try:
                with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
                    main(["detect", folder, *options.split()])
            except SystemExit as stop:
                assert not stop.code

        for size in (400, 800):
            for name, call in (("detect", detect), ("hogdet detect, once started", command)):
                title = f"{name}, {PHOTOS} JPEGs of 12 megapixels, people from {size} pixels"
                yield title, partial(call, size), "Pillow's decoding", decode, 1
