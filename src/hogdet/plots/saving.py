"""The pictures that a run leaves behind: drawings, blurred copies and crops."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image, PngImagePlugin

from hogdet.core.arrays import Pixels
from hogdet.core.detections import Detections
from hogdet.core.files import OutputNames, safe_name, without_secrets, writing
from hogdet.core.output_kinds import BLURRED, CROP, DRAWING, PictureKind
from hogdet.core.outputs import Output, check_folder, write_output
from hogdet.media.animation import Animation, animation_in
from hogdet.media.video import Video
from hogdet.media.video_writer import VideoWriter
from hogdet.plots.boxes import draw_detections
from hogdet.plots.crops import crop_detections
from hogdet.plots.verdicts import draw_verdict

if TYPE_CHECKING:
    from hogdet.batch.inspection import Inspection
    from hogdet.batch.results import Result
    from hogdet.plots.anonymising import Anonymiser, Frames

_PAGE_NAME = re.compile(r"(.*)_f\d{6,}\.png")
_CROP_NAME = re.compile(r"(.*)_(f\d{6,}-)?\d+\.png")


class Pictures:
    """Where pictures go. It pickles, and its paths are absolute, so that workers can save them."""

    def __init__(
        self,
        class_names: tuple[str, ...],
        sources: Iterable[str],
        *,
        draw: Path | None = None,
        blur: Path | None = None,
        crops: Path | None = None,
        inspection: "Inspection | None" = None,
        numbered: bool = False,
        anonymiser: "Anonymiser | None" = None,
    ) -> None:
        """`blur` needs an `anonymiser`."""
        self.anonymiser, self._here = anonymiser, Path.cwd()
        self._animations: dict[str, Animation] = {}
        self._pages: dict[str, list[Detections]] = {}
        self.inspection, self.numbered = inspection, numbered
        for folder in filter(None, (draw, blur, crops)):
            check_folder(folder)
        wanted = {DRAWING: draw, BLURRED: blur}
        self.folders = {kind: folder.resolve() for kind, folder in wanted.items() if folder}
        self.crops = crops and crops.resolve()
        files, classes = OutputNames(), OutputNames()
        names = dict.fromkeys(map(without_secrets, sources))
        self.stems = {name: files.claim(name) for name in names}
        # `claim` expects a file, and removes its suffix.
        self.class_stems = [classes.claim(f"{safe_name(name)}.class") for name in class_names]
        self.stale: dict[str, list[Path]] = {}
        """The crops that an earlier run made of each stem. They go when new ones come."""

    def plan(self, sources: Iterable[str], is_video: Callable[[str], bool]) -> list[Output]:
        """The files that these sources may replace, for the guard to check."""
        names = [*map(without_secrets, sources)]
        suffixes = {self.stems[n]: ".mp4" if is_video(n) else suffix_like(n) for n in names}
        for name in names if self.anonymiser else ():
            if not is_video(name) and (animation := animation_in(Path(name))):
                self._animations[name] = animation
        moving = {self.stems[name]: each.suffix for name, each in self._animations.items()}
        outputs: list[Output] = []
        for kind, folder in self.folders.items():
            own = suffixes | moving if kind == BLURRED else suffixes
            outputs += [(folder / f"{stem}{suffix}", kind) for stem, suffix in own.items()]
            outputs += [
                (path, kind)
                for stem, path in _existing(folder, "*", _PAGE_NAME)
                if stem in suffixes and path.stem not in suffixes
            ]
        for stem, path in _existing(self.crops, "*/*", _CROP_NAME) if self.crops else ():
            if stem in suffixes and (path.parent.name in self.class_stems or CROP.is_in(path)):
                self.stale.setdefault(stem, []).append(path)
                outputs.append((path, CROP))
        return outputs

    @property
    def options(self) -> dict[str, float]:
        """What the search must change for these pictures. `as_reported` undoes it."""
        return {"min_confidence": self.anonymiser.least_confidence} if self.anonymiser else {}

    def as_reported(self, result: "Result") -> "Result":
        return self.anonymiser.as_reported(result) if self.anonymiser else result

    def save(self, result: "Result", pixels: Pixels) -> None:
        """All the pictures of an image or a page, or the crops of a video's frame."""
        every, found = result.detections, self.as_reported(result).detections
        if every is None or found is None:
            return
        stem = self.stems[result.source]
        frame = "" if result.frame is None else f"_f{result.frame:06d}"
        if result.time is None:
            suffix = ".png" if frame else suffix_like(result.source)
            name = f"{stem}{frame}{suffix}"
            if folder := self.folders.get(DRAWING):
                save_picture(self._draw(pixels, found), folder / name, DRAWING)
            if result.source in self._animations:
                self._add_page(result.source, every, result.frame or 0)
            elif self.anonymiser:
                blurred = self.anonymiser.photo(pixels, every)
                save_picture(blurred, self.folders[BLURRED] / name, BLURRED)
        for path in self.stale.pop(stem, ()):
            with writing(path):
                if CROP.is_in(path):
                    path.unlink(missing_ok=True)
        self._save_crops(found, pixels, f"{stem}{frame}-" if frame else f"{stem}_")

    @contextmanager
    def filming(
        self, video: Video, every: int, again: "Frames | None"
    ) -> Iterator[Callable[["Result", Pixels], None]]:
        """Gives what saves all the pictures of each frame. A file can give its frames `again`."""
        with ExitStack() as stack:
            name, rate = f"{self.stems[video.name]}.mp4", video.rate / every
            drawn = blur = None
            if folder := self.folders.get(DRAWING):
                drawn = stack.enter_context(VideoWriter(folder / name, rate))
            if self.anonymiser:
                path, sound = self.folders[BLURRED] / name, [video.name] if again else []
                blur = stack.enter_context(self.anonymiser.filming(path, rate, again, sound))

            def save(result: "Result", pixels: Pixels) -> None:
                found = self.as_reported(result).detections
                assert not (found is None or result.detections is None or result.time is None)
                self.save(result, pixels)
                if drawn:
                    drawn.write(np.asarray(self._draw(pixels, found)), result.time)
                if blur:
                    blur(result, result.detections)

            yield save

    def _add_page(self, source: str, found: Detections, number: int) -> None:
        """An animation is saved at its last page, since its masks depend on later ones."""
        animation, pages = self._animations[source], self._pages.setdefault(source, [])
        pages[number:] = [found]
        if self.anonymiser and len(pages) == animation.frames:
            path = self.folders[BLURRED] / f"{self.stems[source]}{animation.suffix}"
            self.anonymiser.save_animation(self._here / source, self._pages.pop(source), path)

    def _draw(self, pixels: Pixels, found: Detections) -> Image.Image:
        picture = draw_detections(pixels, found, numbered=self.numbered)
        if self.inspection:
            draw_verdict(picture, found, self.inspection)
        return picture

    def _save_crops(self, found: Detections, pixels: Pixels, prefix: str) -> None:
        if self.crops is None or not len(found):
            return
        for number, crop in enumerate(crop_detections(pixels, found)):
            if min(crop.size):
                folder = self.crops / self.class_stems[found.class_id[number]]
                save_picture(crop, folder / f"{prefix}{number}.png", CROP)


def suffix_like(source: str) -> str:
    """JPEG if the source is one, and otherwise lossless PNG."""
    suffix = Path(source).suffix
    return suffix if suffix.lower() in (".jpg", ".jpeg") else ".png"


def save_picture(picture: Image.Image, path: Path, kind: PictureKind) -> None:
    """A PNG or, by the suffix, a JPEG, with the mark of its kind."""
    encoded = BytesIO()  # Given a real file, Pillow does not notice a disk that fills up.
    if path.suffix.lower() == ".png":
        text = PngImagePlugin.PngInfo()
        text.add_text("Comment", kind.mark(path))
        picture.save(encoded, "PNG", compress_level=1, pnginfo=text)
    else:
        picture.save(encoded, "JPEG", quality=90, comment=kind.mark(path))
    write_output(path, kind, encoded.getvalue())


def _existing(folder: Path, places: str, name: re.Pattern[str]) -> Iterator[tuple[str, Path]]:
    """The files with such a name, each with the stem of the input that it would be made from."""
    return (
        (found[1], path) for path in folder.glob(places) if (found := name.fullmatch(path.name))
    )
