"""The learning loop: suggest boxes, learn from the answers, and choose what to ask about next.

Two learners share the work. A quick one answers the first box of a class within a second or so.
Full training runs in the background, and takes over each class that it has seen.
"""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from hogdet.core.errors import HogdetError
from hogdet.datasets import Dataset
from hogdet.datasets.formats.page.identity import Stamp, stamp
from hogdet.detector import Detector
from hogdet.labelling import choice, examples, fits
from hogdet.labelling.background import BackgroundTraining, Train
from hogdet.labelling.suggester import Suggester, current, find_with
from hogdet.labelling.suggestions import Suggestion, unanswered
from hogdet.labelling.workspace import Workspace

MOST_EXAMPLES = 4
"""The quick learner takes this many of the latest pictures, and any for other classes."""
POOL, POOL_SECONDS = 24, 3.0
"""Each new model looks at so many unfinished pictures, or for so long, to rank them."""
QUIET_SECONDS = 0.7
MOST_REVIEWS = 50


class Offer(NamedTuple):
    suggestions: list[Suggestion]
    """Down to a low confidence."""
    threshold: float
    """The confidence from which the model would report them."""


class Review(NamedTuple):
    """What a picture was offered. It stays as it is while the user works through it."""

    stamp: Stamp
    found: list[Suggestion]
    models: list[Suggester]
    objects: int
    """How many labels the picture had at the last look."""


class Learner(BackgroundTraining):
    """`suggest` and `next_picture` answer the user; `run`, or calls of `step`, do the slow work.

    given: a model to start from. It suggests its classes until a trained one scores better.
    """

    def __init__(
        self,
        workspace: Workspace,
        given: Detector | None = None,
        *,
        from_examples: Callable[[Dataset], Detector] = Detector.from_examples,
        train: Train | None = None,
    ) -> None:
        super().__init__(workspace, given, train or fits.Trainer())
        self.warm = False
        self.reviews: dict[str, Review] = {}
        self._from_examples = from_examples
        self._quick: tuple[examples.Examples | None, Suggester | None] = (None, None)
        self._quick_lock = threading.RLock()
        self._uncertainty: dict[str, float] = {}
        self._ranked_by = 0

    def suggest(self, name: str, *, same_model: bool = False) -> Offer:
        """The objects that the picture may hold, apart from those that the user has answered for.

        same_model: keeps the last offer for this picture, since the user may have checked it.
            It gains only a class that it lacked, or what a new example finds once none is left.
        """
        sheet, now = self.workspace.sheet(name), stamp(self.workspace.path(name))
        with self._quick_lock:
            review = self.reviews.pop(name, None)
            if not (same_model and review and review.stamp == now):
                models = self.models()
                review = Review(now, find_with(models, self.workspace, name), models, 0)
            elif len(sheet.objects) != review.objects:
                review = self._extended(name, review)
            self.reviews[name] = review._replace(objects=len(sheet.objects))
            if len(self.reviews) > MOST_REVIEWS:
                del self.reviews[next(iter(self.reviews))]
        return self._offer(name, review.found, review.models)

    def models(self) -> list[Suggester]:
        """Those that would suggest now, with a quick one for any classes that the others lack."""
        models = self.full_models()
        known = {each for model in models for each in model.knows(self.workspace.table)}
        with self._quick_lock:
            chosen = examples.latest(self.workspace, MOST_EXAMPLES, apart_from=known)
            if chosen != self._quick[0]:
                dataset, model = chosen.dataset(self.workspace), None
                if dataset:
                    detector = self._from_examples(dataset)
                    model = Suggester(
                        detector, chosen.ids_of(detector.class_names), "quick", chosen.finished
                    )
                self._quick = (chosen, model)
            return [*models, self._quick[1]] if self._quick[1] else models

    def counter(self, threshold: float | None = None) -> Callable[[str], Counter[int]]:
        """Counts a picture's classes: its labels and, unless it is finished, sure suggestions.

        It first waits for any training that the labels call for.
        """
        if self.workspace.unfinished() and self.is_due() and examples.trainable(self.workspace):
            self.detector()
        models = self.models() if self.workspace.unfinished() else []

        def count(name: str) -> Counter[int]:
            sheet = self.workspace.sheet(name)
            ids = [box.class_id for box in sheet.objects]
            if sheet.complete is False:
                if name in self.workspace.problems or not models:
                    raise HogdetError(self.workspace.problems.get(name, "there is no model yet"))
                found, usual = self._offer(name, find_with(models, self.workspace, name), models)
                ids += [each.class_id for each in found if each.confidence >= (threshold or usual)]
            return Counter(ids)

        return count

    def next_picture(self, after: str | None = None) -> str | None:
        """The unfinished picture that the model is least sure of, if there is any."""
        waiting = [name for name in self.workspace.unfinished() if name != after]
        ranked = self._uncertainty
        if known := [name for name in waiting if name in ranked]:
            return max(known, key=ranked.__getitem__)
        return next(choice.spread_out(self.workspace.names, waiting), None)

    def step(self) -> bool:
        """Trains if the labels have changed, and ranks more pictures. False if all is done."""
        learned = self.train()
        return self.rank() or learned

    def rank(self) -> bool:
        """Measures the uncertainty of pictures from all over the folder, if few are left."""
        models, waiting = self.full_models(), self.workspace.unfinished()
        generation = self.generation
        earlier = self._uncertainty if self._ranked_by == generation else {}
        ranked = {name: earlier[name] for name in waiting if name in earlier}
        if not models or len(ranked) >= min(len(waiting), POOL // 4):
            return False
        deadline, least = time.monotonic() + POOL_SECONDS, len(ranked) + POOL // 4
        unranked = [name for name in waiting if name not in ranked]
        for name in choice.spread_out(self.workspace.names, unranked):
            if self._stop.is_set():
                return False
            try:
                ranked[name] = choice.uncertainty(find_with(models, self.workspace, name))
            except HogdetError as error:
                self.workspace.set_aside(name, error)
            if len(ranked) >= (least if time.monotonic() > deadline else POOL):
                break
        self._uncertainty, self._ranked_by = ranked, generation
        return bool(ranked)

    def run(self) -> None:
        """Steps whenever the user pauses, until `stop`."""
        self._warm_up()
        seen = settled = -1
        while not self._stop.wait(QUIET_SECONDS):
            before, seen = seen, self.workspace.revision
            if seen == before != settled:
                try:
                    settled = -1 if self.step() or self.refine(yielding=True) else seen
                except Exception as error:  # Labelling goes on, and the next change tries again.
                    logging.getLogger(__name__).exception("Learning failed")
                    self.problem, settled = f"learning failed ({error!r})", seen

    def _warm_up(self) -> None:
        """Loads or compiles the kernels while the user is still drawing the first box."""
        example = fits.made_up_example()
        try:
            self._from_examples(example).detect(example.images[0].pixels())
        except Exception:  # The first box will meet the same fault, and show it.
            logging.getLogger(__name__).exception("Warming up failed")
        self.warm = True

    def _offer(self, name: str, found: list[Suggestion], models: list[Suggester]) -> Offer:
        table = self.workspace.table
        found = unanswered(current(found, table, set(table.live)), self.workspace.sheet(name))
        return Offer(found, models[0].detector.threshold if models else 0.5)

    def _extended(self, name: str, review: Review) -> Review:
        found, threshold = self._offer(name, review.found, review.models)
        sure = [each for each in found if each.confidence >= threshold]
        kept = [model for model in review.models if sure or model.kind != "quick"]
        known = {each for model in kept for each in model.knows(self.workspace.table)}
        if {box.class_id for box in self.workspace.sheet(name).objects} <= known:
            return review
        models = [model for model in self.models() if model.knows(self.workspace.table) - known]
        earlier = current(found, self.workspace.table, known)
        found = earlier + find_with(models, self.workspace, name, known)
        # What is on screen comes first, so that nothing new can take its place.
        found.sort(key=lambda each: 2 if each in sure else each.confidence, reverse=True)
        return review._replace(found=found, models=kept + models)
