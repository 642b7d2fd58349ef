"""Settles which image each claim means, and which claim each image takes."""

import filecmp
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from hogdet.core.errors import HogdetError
from hogdet.core.files import name_key
from hogdet.core.output_kinds import is_own_picture
from hogdet.datasets.collector import Claim
from hogdet.datasets.finder import Branch, ImageFinder, Lead, shared_length
from hogdet.datasets.formats import FORMAT_NAMES
from hogdet.datasets.names import portable
from hogdet.datasets.splits import split_of

_IMAGE_FOLDERS = {"images", "jpegimages", "img", "imgs"}


def without_namesakes(claims: Sequence[Claim], finder: ImageFinder) -> None:
    """Drops from each lead the images that only share a name with the one that it means.

    The labels of a missing day2/1.jpg do not go to day1/1.jpg if other labels show that day1 and
    day2 are different places. Nor do they go to hogdet's drawing of that image.
    """
    leads = [(claim, claim.lead) for claim in claims if claim.lead]
    closest: dict[Path | Branch | None, int] = defaultdict(int)
    for _, lead in leads:
        home = _home(lead, finder)
        for image in lead.candidates:
            shared = len(set(home) & set(finder.branch(image)))
            for key in (image.parent, home):
                closest[key] = max(closest[key], shared)

    def is_meant(image: Path, home: Branch, rivals: bool) -> bool:
        branch = finder.branch(image)
        if (rivals or branch != home) and is_own_picture(image):
            return False
        shared = len(set(home) & set(branch))
        one_holds_the_other = shared == min(len(set(home)), len(set(branch)))
        return one_holds_the_other or shared >= max(closest[image.parent], closest[home])

    for claim, lead in leads:
        if lead.home is not None:
            rivals = len(lead.candidates) > 1
            kept = [image for image in lead.candidates if is_meant(image, lead.home, rivals)]
            claim.lead = lead._replace(candidates=kept) if kept else None


def likeliest(lead: Lead, label_file: Path, finder: ImageFinder) -> list[Path]:
    """The candidates that agree best with the path given. More than one is a tie."""
    if len(lead.candidates) == 1:
        return lead.candidates
    wanted_tail = [name_key(part) for part in reversed(lead.wanted.parts)]
    label_folders = set(label_file.parts[:-1])
    label_split = split_of([label_file.stem])

    def likeness(path: Path) -> tuple[int, ...]:
        tail = [name_key(part) for part in reversed(path.parts)]
        return (
            shared_length([tail, wanted_tail]),
            len(set(finder.branch(path)) & set(lead.home or ())),
            -len(set(path.parts[:-1]) ^ label_folders),
            label_split is not None and split_of(path.parts[-3:-1]) == label_split,
            path.stem in (lead.wanted.stem, lead.wanted.name, label_file.stem),
            tail[1] in _IMAGE_FOLDERS,
        )

    scores = {path: likeness(path) for path in lead.candidates}
    best = max(scores.values())
    return [path for path in scores if scores[path] == best]


def image_of(claim: Claim, finder: ImageFinder) -> Path | None:
    if claim.lead is None:
        return None
    best, *tied = likeliest(claim.lead, claim.label_file, finder)
    if tied:
        raise HogdetError(
            f"{claim.label_file}: {claim.lead.wanted.name!r} could be {best} or {tied[0]}; "
            f"correct the path in the labels, or move one image away"
        )
    return best


def preferred(image: Path, claims: Sequence[Claim]) -> Claim:
    """The one claim that an image takes, with every entry that its file has for the image."""
    best = min(claims, key=_rank)
    for claim in claims:
        if claim.label_file != best.label_file:
            if _rank(claim) == _rank(best) and best.draft.labels:
                raise HogdetError(
                    f"{image} is labelled in both {best.label_file} and {claim.label_file}; "
                    f"point at the one to use, or move the other away"
                )
        elif _spelling(claim) != _spelling(best) and not (_is_exact(claim) and _is_exact(best)):
            raise HogdetError(
                f"{best.label_file}: {best.reference!r} and {claim.reference!r} both lead to "
                f"{image}; put back the missing image, or remove its labels"
            )
    drafts = [claim.draft for claim in claims if claim.label_file == best.label_file]
    labels = [label for draft in drafts for label in draft.labels]
    skipped = [shape for draft in drafts for shape in draft.skipped]
    return replace(best, draft=replace(best.draft, source=image, labels=labels, skipped=skipped))


def copies(claims: Mapping[Path, Claim]) -> list[Path]:
    """Where a set was exported in two formats, each with its images, those of the later format."""
    first: dict[str, list[Path]] = defaultdict(list)
    found = []
    if len({claim.format for claim in claims.values()}) > 1:
        for image in sorted(claims, key=lambda image: _rank(claims[image])):
            namesakes = first[name_key(image.name)]
            others = (each for each in namesakes if claims[each].format != claims[image].format)
            if any(_same_bytes(image, other) for other in others):
                found.append(image)
            else:
                namesakes.append(image)
    return found


def _same_bytes(first: Path, second: Path) -> bool:
    try:
        return filecmp.cmp(first, second, shallow=False)
    except OSError:  # Measuring the image will say what is wrong.
        return False


def _rank(claim: Claim) -> tuple[int, ...]:
    """Reviewed work first. Then people before detectors, originals before copies, and objects."""
    order = FORMAT_NAMES.index(claim.format) if claim.format in FORMAT_NAMES else len(FORMAT_NAMES)
    draft = claim.draft
    return draft.complete is None, claim.predicted, claim.downloaded, not draft.labels, order


def _home(lead: Lead, finder: ImageFinder) -> Branch:
    return finder.branch(lead.candidates[0]) if lead.home is None else lead.home


def _spelling(claim: Claim) -> str:
    return name_key(str(portable(claim.reference)))


def _is_exact(claim: Claim) -> bool:
    return claim.lead is not None and claim.lead.home is None
