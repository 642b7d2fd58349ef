"""What training did and how well the model scored, in words."""

from dataclasses import replace

from hogdet.core import boxes as geometry
from hogdet.core.words import counted
from hogdet.datasets.selection import NO_LABELS
from hogdet.evaluation import Evaluation
from hogdet.training.data.cleaning import box_name
from hogdet.training.data.images import Images
from hogdet.training.gaps import undecided
from hogdet.training.held_out import HeldOut, Trained
from hogdet.training.plan import Plan


def summary(
    given: Images,
    images: Images,
    plan: Plan,
    trained: Trained,
    evaluation: Evaluation,
    unlabelled: int,
) -> str:
    """`images` are the `given` ones, with any labels that training has guessed.

    unlabelled: how many further pictures it learned from.
    """
    symmetry = plan.symmetry
    copies = [
        *["mirrored"] * bool(symmetry.mirror),
        *["in quarter turns"] * bool(symmetry.quarter_turns),
        *[f"turned up to {symmetry.rotation:g} degrees"] * bool(symmetry.rotation),
    ]
    width, height = geometry.sizes(plan.posed.truth).T
    some_lie = bool((width > height).mean() > 0.1)
    notes = [
        note for note in given.dataset.notes if not (unlabelled and note.startswith(NO_LABELS))
    ]
    lines = [
        f"Data: {replace(given.dataset, notes=tuple(notes)).summary()}",
        *([] if given.dataset.crops else [_labels(given, images, plan)]),
        *([_unlabelled(unlabelled, len(given.dataset.unlabelled))] if unlabelled else []),
        *trained.notes,
        f"Model: {trained.method}" + (f"; examples also {' and '.join(copies)}" if copies else ""),
        f"Finds objects from {trained.model.size_range[0]:.0f} pixels tall"
        f"{' or wide' * (trained.model.either_way and some_lie)}"
        f", at confidence {trained.model.threshold:.2f} or more",
        _score(plan, trained.held_out, evaluation),
    ]
    return "\n".join(lines)


def _labels(given: Images, images: Images, plan: Plan) -> str:
    how = "judged from the images" if undecided(given).any() else "as told"
    partial = sum(image.complete is False for image in images.dataset.images)
    if not partial:
        return f"Labels: complete ({how})"
    finds = [
        (confidence, box_name(image, box))
        for image in images.dataset.images
        if image.confidence is not None
        for confidence, box in zip(image.confidence, image.boxes, strict=True)
        if confidence < 1
    ]
    surest = [name for _, name in sorted(finds, reverse=True)[:3]]
    return (
        f"Labels: partial in {partial} of {counted(len(images), 'image')} ({how}). About "
        f"{plan.labelled_share:.0%} of their objects have a box, and training looked for the rest; "
        "if there are none, use --complete"
        + (f"\nSurest finds with no label: {'; '.join(surest)}" if surest else "")
    )


def _unlabelled(used: int, offered: int) -> str:
    return (
        f"Unlabelled: also learned from {used} of {counted(offered, 'image')} with no labels, "
        "after the score was taken (--unlabelled skip leaves them out)"
    )


def _score(plan: Plan, held_out: HeldOut, evaluation: Evaluation) -> str:
    if not held_out.objects:
        return "No score: there are too few labelled objects to hold any out"
    score = (
        f"Score ({_how_scored(plan, held_out)}): "
        f"AP50 {100 * evaluation.ap50:.1f}, F1 {100 * evaluation.f1:.1f}"
    )
    if any(image.complete is False for image in held_out.truth):
        score += ". Objects with no label may have counted as false alarms"
    if evaluation.recall >= 0.5:
        return score
    return (
        f"{score}\nWARNING: that trial missed {1 - evaluation.recall:.0%} of those objects. "
        "Check the labels with `hogdet show`, try the model on other images, and label more."
    )


def _how_scored(plan: Plan, held_out: HeldOut) -> str:
    if plan.folds.count == 1:
        return "NOT held out: scored on its own training data"
    one_picture = plan.folds.borders is not None
    unit = "of the same picture, so optimistic"
    if held_out.every_fold:
        whole = f"objects {unit}" if one_picture else "images"
        return f"held out in {plan.folds.count} folds of {whole}"
    where = unit if one_picture else f"in {counted(len(held_out.truth), 'image')}"
    objects = counted(held_out.objects, "object")
    return f"held out: {objects} {where}, before the model learned from those too"
