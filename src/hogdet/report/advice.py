"""What to do next, drawn from the mistakes."""

import math
from collections.abc import Iterator

import numpy as np

from hogdet.evaluation import Evaluation
from hogdet.evaluation.mistakes import Cause, Mistake, Mistakes

FEW_BOXES = 15
CONFIDENT = 0.8
WORTH_A_NOTE = 0.03
"""A kind of mistake is mentioned from this share of the objects."""


def advise(evaluation: Evaluation, mistakes: Mistakes) -> list[str]:
    """A sentence or two for each thing that is worth doing."""
    notable = max(2, WORTH_A_NOTE * evaluation.counts.objects)
    return [
        *_sizes(mistakes),
        *_false_alarms(mistakes, notable),
        *_misses(mistakes, notable),
        *_confusion(mistakes),
        *_classes(evaluation),
    ]


def _sizes(mistakes: Mistakes) -> Iterator[str]:
    if small := _sizes_of(mistakes.misses, Cause.TOO_SMALL):
        # Searching lower with --min-size brings more false alarms than finds.
        yield (
            f"Missed objects below the size range that was searched: {len(small)}. "
            f"Label some that small, down to {min(small):.0f} pixels, and train again."
        )
    if large := _sizes_of(mistakes.misses, Cause.TOO_LARGE):
        yield (
            f"Missed objects above the size range that was searched: {len(large)}. "
            f"Try --max-size {math.ceil(max(large))}."
        )


def _false_alarms(mistakes: Mistakes, notable: float) -> Iterator[str]:
    unlabelled = _with(mistakes.false_alarms, Cause.NO_LABEL)
    if confident := sum(alarm.confidence >= CONFIDENT for alarm in unlabelled):
        yield (
            f"Probable unlabelled objects, found with confidence {CONFIDENT} or more where there "
            f"is no label: {confident}. Look at the false alarms below, and label the real ones. "
            "If training's summary calls labels with such gaps complete, train with --partial."
        )
    if len(unlabelled) >= notable:
        yield (
            f"False alarms away from every label: {len(unlabelled)}. If they are background, "
            "collect object-free pictures of such things and train with --negatives."
        )


def _misses(mistakes: Mistakes, notable: float) -> Iterator[str]:
    if len(loose := _with(mistakes.misses, Cause.LOOSE_BOX)) >= notable:
        yield (
            f"Objects whose box fits too loosely to count: {len(loose)}. Check that the training "
            "labels and these frame objects in the same way."
        )
    unsure = [miss.confidence for miss in _with(mistakes.misses, Cause.UNSURE)]
    if len(nearly := [confidence for confidence in unsure if confidence >= 0.1]) >= notable:
        yield (
            f"Objects found a little below the threshold: {len(nearly)}. --min-confidence "
            f"{math.floor(100 * np.median(nearly)) / 100:.2f} recovers half of them or more, "
            "at the cost of more false alarms."
        )
    if (
        unseen := len(_with(mistakes.misses, Cause.NOT_SEEN)) + len(unsure) - len(nearly)
    ) >= notable:
        yield (
            f"Objects that the model hardly sees: {unseen}. Add training images that look like "
            "the misses below. If they are turned, train with --rotation; if there are many such "
            "images already, train with --effort 4."
        )


def _confusion(mistakes: Mistakes) -> Iterator[str]:
    swaps = [
        (count, true, detected)
        for (true, detected), count in mistakes.confusion.items()
        if true is not None and detected is not None and true != detected and count >= 2
    ]
    for count, true, detected in sorted(swaps, reverse=True)[:3]:
        yield (
            f"“{true}” was taken for “{detected}” {count} times. Check the labels of both, "
            "and add examples of each."
        )


def _classes(evaluation: Evaluation) -> Iterator[str]:
    counts = {name: len(result.objects) for name, result in evaluation.per_class.items()}
    if unknown := [f"“{name}”" for name in counts if name not in evaluation.model_names]:
        yield f"The model has no class {', '.join(unknown)}, so all of those count as missed."
    if few := [f"“{name}” ({count})" for name, count in counts.items() if count < FEW_BOXES]:
        yield (
            f"Too few boxes here to trust the figures of {', '.join(few)}. Label more; a class "
            "that is as rare in the training set needs more there too."
        )


def _with(mistakes: list[Mistake], cause: Cause) -> list[Mistake]:
    return [mistake for mistake in mistakes if mistake.cause is cause]


def _sizes_of(mistakes: list[Mistake], cause: Cause) -> list[float]:
    return [mistake.size for mistake in _with(mistakes, cause)]
