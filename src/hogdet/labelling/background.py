"""The full models: one that the user gave, and one that is trained again as the labels change."""

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import cast

from hogdet.core.errors import HogdetError
from hogdet.core.threads import Progress
from hogdet.datasets import Dataset
from hogdet.detector import Detector, load
from hogdet.evaluation import Evaluation
from hogdet.labelling import examples
from hogdet.labelling.suggester import Suggester
from hogdet.labelling.workspace import Workspace

FIRST_TRAINING = 3
"""Full training starts at this many finished pictures, so that some can be held out."""
MOST_TRAINED = 200
"""It takes this many of the latest pictures, and any that it needs for other classes."""

Train = Callable[[Dataset, Progress], Detector]


class BackgroundTraining:
    def __init__(self, workspace: Workspace, given: Detector | None, train: Train) -> None:
        self.workspace = workspace
        self.model_file: Path = workspace.saved.folder / "latest.hogdet"
        self.activity: tuple[str, int, int] | None = None
        """The stage that training is at, with its steps done and their total."""
        self.problem: str | None = None
        self.generation = 0
        """Counts the changes of model."""
        self.given = self._adopted(given, is_given=True) if given else None
        self.trained: Suggester | None = None
        self._train = train
        self._trained_on: examples.Examples | None = None
        self._is_refined = False
        self._training_lock, self._stop = threading.Lock(), threading.Event()
        with suppress(HogdetError):  # There is none.
            self.trained = self._adopted(load(self.model_file), is_given=False)

    def full_models(self) -> list[Suggester]:
        return [model for model in (self.given, self.trained) if model]

    def detector(self) -> Detector:
        """A model of the labels as they are now. It is trained first, if need be."""
        self._learn(retry=True)
        self.refine(yielding=False)
        if self.trained is None:
            raise HogdetError(self.problem or "there is no model yet; draw a box first")
        return self.trained.detector

    def train(self) -> bool:
        """Whether a training was due, and there was anything new to train on."""
        return self.is_due() and self._learn()

    def stop(self) -> None:
        self._stop.set()

    def is_due(self) -> bool:
        return self.trained is not None or len(examples.finished(self.workspace)) >= FIRST_TRAINING

    def _learn(self, *, retry: bool = False) -> bool:
        """Whether there was anything new to train on. `retry` repeats a training that failed."""
        with self._training_lock:
            chosen = examples.latest(self.workspace, MOST_TRAINED)
            is_new = chosen != self._trained_on or (retry and self.trained is None)
            if is_new:
                try:
                    self.trained, self.problem = self._fit(chosen, (), self._report), None
                except HogdetError as error:
                    self.trained, self.problem = None, str(error)
                self._trained_on, self._is_refined = chosen, False
                self._publish()
            return is_new

    def refine(self, *, yielding: bool) -> bool:
        """Trains once more, with the unlabelled pictures too. That takes several times as long.

        yielding: gives up as soon as the labels change.
        """
        revision = -1

        def report(stage: str, done: int, total: int) -> None:
            nonlocal revision
            if yielding and self.workspace.revision != revision:
                latest = self.workspace.revision
                if examples.latest(self.workspace, MOST_TRAINED) != self._trained_on:
                    raise HogdetError("the labels have changed")
                revision = latest
            self._report(stage, done, total)

        with self._training_lock:
            chosen, unlabelled = self._trained_on, examples.unlabelled(self.workspace)
            if self._is_refined or not (chosen and unlabelled and self.trained):
                return False
            if len(chosen.finished) >= FIRST_TRAINING:
                with suppress(HogdetError):  # The model that there is goes on serving.
                    self.trained = self._fit(chosen, unlabelled, report)
                    self._is_refined = True
                    self._publish()
            return self._is_refined

    def _publish(self) -> None:
        self.generation += 1
        try:
            with self.workspace.disk.changing():
                if self.trained:
                    self.trained.detector.save(self.model_file)
        except HogdetError as error:
            self.problem = str(error)

    def _fit(
        self, chosen: examples.Examples, unlabelled: tuple[Path, ...], report: Progress
    ) -> Suggester | None:
        """Also retires a given model that does worse on the finished pictures."""
        try:
            report("Starting", 0, 0)
            if not (dataset := chosen.dataset(self.workspace)):
                return None
            detector = self._train(replace(dataset, unlabelled=unlabelled), report)
        finally:
            self.activity = None
        trained = Suggester(
            detector, chosen.ids_of(detector.class_names), "trained", chosen.finished
        )
        trained.self_trained = bool(unlabelled)
        if len(chosen.finished) >= FIRST_TRAINING and (held_out := detector.model.held_out):
            trained.score = held_out.ap50
            if self.given and self.given.knows(self.workspace.table) <= set(chosen.classes):
                rival = self._score_of(self.given, chosen.finished)
                self.given = None if held_out.ap50 > rival else self.given
        return trained

    def _score_of(self, model: Suggester, names: frozenset[str]) -> float:
        table, own = self.workspace.table, model.detector.class_names
        classes = {table.resolve(i): name for i, name in zip(model.class_ids, own, strict=True)}
        truth = self.workspace.dataset(names, {i: n for i, n in classes.items() if i is not None})
        return cast(Evaluation, model.detector.evaluate(truth)).ap50

    def _report(self, stage: str, done: int, total: int) -> None:
        if self._stop.is_set():
            raise HogdetError("training was stopped")
        self.activity = (stage, done, total)

    def _adopted(self, detector: Detector, *, is_given: bool) -> Suggester | None:
        """A model that was not trained in this run. None if its classes have been renamed."""
        table = self.workspace.table
        known = {name: i for i, name in table.live.items()} | dict(
            table.outside if is_given else {}
        )
        if not set(detector.class_names) <= set(known):
            return None
        ids = [known[name] for name in detector.class_names]
        return Suggester(detector, ids, "given" if is_given else "trained")
