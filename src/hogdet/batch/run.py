"""A whole batch: images and videos in any mix."""

import os
from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager, ExitStack, closing
from dataclasses import dataclass
from itertools import groupby
from typing import Any, Protocol

from hogdet.batch.cluster import Cluster
from hogdet.batch.images import detect_many
from hogdet.batch.journal import Journal
from hogdet.batch.results import Detects, Result
from hogdet.batch.video import detect_video
from hogdet.core.arrays import Pixels
from hogdet.core.files import without_secrets
from hogdet.core.threads import Progress
from hogdet.media.levels import Bands
from hogdet.media.video import Frame, Video, VideoError, is_stream, is_video


class SavesPictures(Protocol):
    @property
    def options(self) -> dict[str, float]: ...

    def as_reported(self, result: Result) -> Result: ...

    def save(self, result: Result, pixels: Pixels) -> None: ...

    def filming(
        self, video: Video, every: int, again: Generator[Frame, None, None] | None
    ) -> AbstractContextManager[Callable[[Result, Pixels], None]]: ...


@dataclass(frozen=True)
class BatchRun:
    detector: Detects
    options: dict[str, Any]
    """For `detect`."""
    every: int = 1
    video_format: str | None = None
    video_options: dict[str, str] | None = None
    pictures: SavesPictures | None = None
    redo_videos: bool = False
    """A video that is being saved cannot be continued, so resuming starts it again."""
    cluster: Cluster | None = None
    """Takes the images. Videos are decoded here, so their frames stay here."""
    progress: Progress = lambda stage, done, total: None
    bands: Bands | None = None
    """Of the images."""

    def run(self, sources: list[str]) -> Generator[Result, None, None]:
        """Results in order. Each comes only after its pictures are saved."""
        done = 0
        save = self.pictures.save if self.pictures else None
        for are_videos, group in groupby(sources, self.is_video):
            if are_videos:
                for source in group:
                    yield from self._run_video(source)
                    done += 1
                continue
            results = detect_many(
                self.detector,
                group,
                executor=self.cluster,
                then=save,
                bands=self.bands,
                **self._search,
            )
            for result in results:
                done += not result.frame  # A file counts at its first page.
                self.progress("Detecting", done, len(sources))
                yield self._as_reported(result)

    def resume(self, journal: Journal) -> Generator[Result, None, None]:
        """The results that the journal lacks."""
        if journal.open_source:
            source, start = journal.open_source
            if self.is_video(source):
                yield from self._run_video(source, start)
            else:
                pages = self.run([source])
                yield from (page for page in pages if page.frame is None or page.frame >= start)
        yield from self.run(journal.remaining)

    def is_video(self, source: str) -> bool:
        return self.video_format is not None or is_video(source)

    def is_device(self, source: str) -> bool:
        """Whether only FFmpeg knows the name, as with camera "0" of avfoundation."""
        return self.video_format is not None and not os.path.isfile(source)  # noqa: PTH113

    @property
    def _search(self) -> dict[str, Any]:
        return self.options | (self.pictures.options if self.pictures else {})

    def _as_reported(self, result: Result) -> Result:
        return self.pictures.as_reported(result) if self.pictures else result

    def _read_again(self, source: str) -> Generator[Frame, None, None]:
        with closing(Video(source, format=self.video_format, options=self.video_options)) as video:
            yield from video.frames(every=self.every)

    def _run_video(self, source: str, start: int = 0) -> Iterator[Result]:
        """Results from frame `start`, then an error if the video is damaged."""
        name = without_secrets(source)
        try:
            yield from self._frames(source, start)
        except VideoError as error:
            yield Result(name, error=str(error))
        except MemoryError:
            yield Result(name, error=f"{name}: there is too little memory for its frames")

    def _frames(self, source: str, start: int) -> Iterator[Result]:
        with ExitStack() as stack:
            video = Video(source, format=self.video_format, options=self.video_options)
            stack.callback(video.close)
            save = None
            if self.pictures:
                stored = os.path.isfile(source) and not is_stream(source)  # noqa: PTH113
                again = self._read_again(source) if stored else None
                save = stack.enter_context(self.pictures.filming(video, self.every, again))
            results = detect_video(
                self.detector,
                video,
                every=self.every,
                start=0 if self.redo_videos else start,
                keep_pixels=save is not None,
                **self._search,
            )
            for result in stack.enter_context(closing(results)):
                assert result.frame is not None
                self.progress(video.name, result.frame + 1, video.expected_frames)
                if save and result.pixels is not None:
                    save(result, result.pixels)
                if result.frame >= start:
                    yield self._as_reported(result)
