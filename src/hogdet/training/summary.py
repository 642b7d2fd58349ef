"""What training did and how well the model scored, in words."""

from dataclasses import replace

from hogdet.core import boxes as geometry
from hogdet.core.words import counted
from hogdet.evaluation import Evaluation
from hogdet.training.data.images import Images
from hogdet.training.held_out import HeldOut, Trained
from hogdet.training.plan import Plan


def summary(
    given: Images, images: Images, plan: Plan, trained: Trained, evaluation: Evaluation
) -> str:
    """`images` are the `given` ones, with any labels that training has guessed."""
    symmetry = plan.symmetry
    copies = [
        *["mirrored"] * symmetry.mirror,
        *["in quarter turns"] * symmetry.quarter_turns,
        *[f"turned up to {symmetry.rotation:g} degrees"] * bool(symmetry.rotation),
    ]
    width, height = geometry.sizes(plan.posed.truth).T
    some_lie = bool((width > height).mean() > 0.1)
    lines = [
        f"Data: {replace(given.dataset, notes=images.dataset.notes).summary()}",
        *trained.notes,
        f"Model: {trained.method}" + (f"; examples also {' and '.join(copies)}" if copies else ""),
        f"Finds objects from {trained.model.size_range[0]:.0f} pixels tall"
        f"{' or wide' * (trained.model.either_way and some_lie)}"
        f", at confidence {trained.model.threshold:.2f} or more",
        _score(plan, trained.held_out, evaluation),
    ]
    return "\n".join(lines)


def _score(plan: Plan, held_out: HeldOut, evaluation: Evaluation) -> str:
    if not held_out.objects:
        return "No score: there are too few labelled objects to hold any out"
    score = (
        f"Score ({_how_scored(plan, held_out)}): "
        f"AP50 {100 * evaluation.ap50:.1f}, F1 {100 * evaluation.f1:.1f}"
    )
    if evaluation.recall >= 0.5:
        return score
    return (
        f"{score}\nWARNING: the model finds only {100 * evaluation.recall:.0f}% of those objects. "
        "Check the labels with `hogdet show`, and label more objects."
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
