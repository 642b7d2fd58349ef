"""Everything that one `hogdet label` has open, and the threads that work on it."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from hogdet.core.errors import HogdetError
from hogdet.core.files import writing
from hogdet.datasets.formats.page import FOLDER
from hogdet.detector import READY_MODELS, Detector, load
from hogdet.labelling import frames
from hogdet.labelling.learner import Learner
from hogdet.labelling.shapes import Shapes
from hogdet.labelling.workspace import Workspace
from hogdet.media.video import is_video

WATCH_SECONDS, WATCH_SHARE = 1.0, 0.05
"""The folder is listed again this often, or so that it takes this share of the time."""


class Project:
    """Has the folder to itself until `close`. Other labels and video frames follow `start`."""

    def __init__(
        self,
        source: Path,
        model: str | None = None,
        *,
        make_learner: Callable[[Workspace, Detector | None], Learner] = Learner,
    ) -> None:
        self.source = source.absolute()
        self.is_video = source.is_file() and is_video(source)
        if not (self.is_video or source.is_dir()):
            raise HogdetError(f"{source}: give a folder of pictures, or a video file")
        self._given = load(model) if model else None
        self._given_name = (
            str(Path(model).absolute()) if model and model not in READY_MODELS else model
        )
        self.notices: list[str] = []
        self.trouble: str | None = None
        """Why the folder cannot be used at present."""
        folder = frames.folder_for(source) if self.is_video else self.source
        if folder.exists() and not os.access(folder, os.W_OK):
            raise HogdetError(f"{source}: cannot save labels in this folder; label a copy of it")
        if self.is_video and frames.is_of_another_video(source):
            _claim(folder).close()
            self.notices.append(
                f"{source.name} has changed. The earlier video's frames, and their labels, "
                f"are now in {frames.put_aside(folder)}."
            )
        self._frames: Iterator[Path] = frames.write_frames(source) if self.is_video else iter(())
        next(self._frames, None)
        with _claim(folder) as claim:
            self.workspace = Workspace(folder)
            if not self.workspace.names:
                cause = "".join(f" ({notice})" for notice in self.workspace.notices)
                raise HogdetError(f"{source}: found no pictures in it{cause}; check the path")
            self.shapes = Shapes(self.workspace)
            self._claim = claim.pop_all()
        self.learner: Learner | None = None
        """None until the labels are loaded."""
        self._make_learner = make_learner
        self.stopping = threading.Event()
        jobs = (self._learn, self._write_frames, self._watch)
        self._threads = [threading.Thread(target=job, daemon=True) for job in jobs]

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        self.stopping.set()
        if self.learner:
            self.learner.stop()

    def close(self) -> None:
        """Waits only a little. All is saved, and compiling cannot be interrupted."""
        self.stop()
        for thread in self._threads:
            if thread.is_alive():
                thread.join(timeout=3)
        self._claim.close()

    def command(self) -> str:
        """With the model that makes the suggestions, if there is one."""
        learner, model = self.learner, self._given_name
        if learner and learner.trained and not learner.given:
            model = str(learner.model_file)
        return self.shapes.command(self.source, model, is_video=self.is_video)

    def _learn(self) -> None:
        while not self.stopping.is_set():
            if self.learner:
                return self.learner.run()
            try:
                self.workspace.load_labels(self._given.class_names if self._given else ())
                self.learner = self._make_learner(self.workspace, self._given)
            except HogdetError as error:
                self.trouble = str(error)
                self.stopping.wait(WATCH_SECONDS)

    def _write_frames(self) -> None:
        try:
            for _ in self._frames:
                if self.stopping.is_set():
                    break
        except HogdetError as error:
            self.notices.append(str(error))

    def _watch(self) -> None:
        taken = 0.0
        while not self.stopping.wait(max(WATCH_SECONDS, taken / WATCH_SHARE)):
            began = time.thread_time()
            try:
                if self.learner:
                    self.workspace.refresh()
                    self.trouble = None
            except HogdetError as error:
                self.trouble = str(error)
            taken = time.thread_time() - began


def _claim(folder: Path) -> ExitStack:
    """Keeps other servers out until it is closed. A folder with no work is left as it was."""
    file = folder / FOLDER / ".server.lock"
    claim = ExitStack()

    def tidy() -> None:
        with suppress(OSError):
            if all(each == file for each in file.parent.iterdir()):
                file.unlink(missing_ok=True)
                file.parent.rmdir()

    with writing(file):
        lock = FileLock(file, blocking=False, thread_local=False)
        try:
            lock.acquire()
        except Timeout:
            raise HogdetError(
                f"{folder}: another `hogdet label` has this folder open; use its page, or stop it"
            ) from None
    claim.callback(tidy)
    claim.callback(lock.release)
    return claim
