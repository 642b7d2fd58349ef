"""Picks a split's images and labels from all that was read, and names whatever is left out."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

from hogdet.core.files import is_clutter
from hogdet.core.output_kinds import is_own_picture
from hogdet.datasets import matching
from hogdet.datasets.collector import Claim
from hogdet.datasets.drafts import Draft, Notes
from hogdet.datasets.formats import PER_IMAGE, crops
from hogdet.datasets.layout import Survey, is_supporting, precedence
from hogdet.datasets.names import short_names, short_reference
from hogdet.datasets.splits import PREFERENCES, Split, best_split, split_of
from hogdet.media.images import is_image

MISSING = "skipped labels whose image is missing"
NO_LABELS = "skipped an image with no labels (if it holds no object, say --unlabelled background)"
NOT_LISTED = "left out an image that this split's labels do not mention"
UNUSED_FOLDER = "left out images in a folder to which no labels lead"
COPY = "left out a copy of an image that is labelled in another format"
OTHER_SPLIT = "left out, as not in this split"
OUTRANKED = "left out labels for images that another file labels (point at a file to choose it)"
PREDICTED = "left out a detector's labels, which are no measure of a detector"
UNKNOWN = "left out a file in no known label format"
UNPARSED = "left out a label file that cannot be read"
OWN_PICTURE = "left out a picture that hogdet wrote"

TO_LABEL = "unlabelled", "unlabeled"
_NAMED_SINGLY = 3
"""A folder with more files than this, all left out for one reason, is named as a whole."""


class Selection:
    """Every label file and image of a survey ends in `drafts`, `used_files` or `notes`."""

    def __init__(
        self, survey: Survey, reviewed: set[Path], *, unlabelled_is_background: bool
    ) -> None:
        """`reviewed` are images that the labelling page's work accounts for."""
        self._survey, self._into, self._reviewed = survey, survey.into, reviewed
        self.notes = Notes()
        self._left_out: dict[Path, str] = {}
        self._elsewhere: set[Path] = set()
        """Images that have labels, but not in this split."""

        self.split, claims = self._choose_split()
        self._raise_if_needed_file_failed(claims)
        self.used = self._one_claim_each(claims)
        self.drafts = [claim.draft for claim in self.used]
        self.used_files = dict.fromkeys(claim.label_file for claim in self.used)
        self._account_for_label_files()
        self._account_for_images(unlabelled_is_background)
        self._name_what_is_left_out()

    def class_names(self) -> list[str]:
        declared = {id(names): names for names in map(self._into.classes.get, self.used_files)}
        return [name for names in declared.values() for name in names or ()]

    def unlabelled(self) -> list[Path]:
        """The images that no labels mention, and that nothing marks as another split's."""
        # A file that was chosen for its split leaves out the other splits' images.
        reasons = (NO_LABELS,) if self._into.chosen_file else (NO_LABELS, NOT_LISTED)
        return sorted(
            image
            for image, why in self._left_out.items()
            if why in reasons or (why == UNUSED_FOLDER and image.parent.name.lower() in TO_LABEL)
            if image.is_relative_to(self._into.root) or not self._into.chosen_file
            if split_of([image.stem]) in (None, "train")
        )

    def _choose_split(self) -> tuple[Split | None, list[Claim]]:
        into, claims = self._into, self._into.claims
        matching.without_namesakes(claims, into.finder)
        images = {
            claim: matching.likeliest(claim.lead, claim.label_file, into.finder)
            for claim in claims
            if claim.lead
        }
        for claim, (image, *_) in images.items():
            if claim.splits == {None} and image in into.listed:
                claim.splits = frozenset(into.listed[image])

        split = best_split(into.wanted, {each for claim in claims for each in claim.splits})
        chosen = {claim for claim in claims if split in claim.splits}
        if split == "train" and not self._holds_anything_out():
            # train/ beside car/ and bus/ is one folder among others. all.json above it is not.
            above = {folder for claim in chosen for folder in claim.label_file.parents}
            chosen |= {
                c for c in claims if c.format in PER_IMAGE or c.label_file.parent not in above
            }
        for claim in claims:
            if claim not in chosen:
                self._elsewhere.update(images.get(claim, ()))
        return split, [claim for claim in claims if claim in chosen]

    def _holds_anything_out(self) -> bool:
        stated = [*(claim.splits for claim in self._into.claims), *self._into.listed.values()]
        by_path = {*self._survey.folder_splits.values(), *self._survey.file_splits.values()}
        return bool(by_path.union(*stated) & {"valid", "test"})

    def _raise_if_needed_file_failed(self, claims: list[Claim]) -> None:
        """A file that might have been preferred to those that were read must be mended."""
        order = PREFERENCES[self._into.wanted]
        by_people = (c.label_file for c in claims if c.draft.labels and not c.predicted)
        used = order.index(self.split), min(map(precedence, by_people), default=math.inf)
        for path, error in self._survey.failed.items():
            needed = (order.index(self._survey.file_splits[path]), precedence(path)) <= used
            if not claims or (needed and not is_supporting(path)):
                raise error

    def _one_claim_each(self, claims: list[Claim]) -> list[Claim]:
        by_people = any(claim.draft.labels and not claim.predicted for claim in claims)
        by_image = defaultdict(list)
        for claim in claims:
            image = matching.image_of(claim, self._into.finder)
            if image is None:
                own_name = self._name(claim.label_file)
                self.notes.add(MISSING, short_reference(claim.reference) or own_name)
                self._left_out.setdefault(claim.label_file, "")
            elif claim.predicted and by_people and self._into.wanted != "train":
                self._left_out[claim.label_file] = PREDICTED
            else:
                by_image[image].append(claim)
        best = {image: matching.preferred(image, rivals) for image, rivals in by_image.items()}
        for image in matching.copies(best):
            self._left_out[image] = COPY
            del best[image]
        for image, rivals in by_image.items():
            for claim in rivals:
                if image not in best or claim.label_file != best[image].label_file:
                    self._left_out[claim.label_file] = OUTRANKED
        used = list(best.values())
        if by_people:
            for path in dict.fromkeys(claim.label_file for claim in used if claim.predicted):
                self.notes.add("also used labels that a detector wrote", self._name(path))
        return used

    def _account_for_label_files(self) -> None:
        survey = self._survey
        with_claims = {claim.label_file for claim in self._into.claims}
        for path in dict.fromkeys([*survey.file_splits, *self.used_files]):
            without_claims = path in survey.recognised and path not in with_claims
            if path in self.used_files or path in self._left_out or without_claims:
                for what, where in self._into.remarks.get(path, ()):
                    self.notes.add(what, where)
            elif is_supporting(path) or path in self._into.supporting:
                continue
            elif path in survey.failed:
                # What follows the name may quote the file, and so its paths.
                problem = str(survey.failed[path]).removeprefix(f"{path}: ").partition("; ")[0]
                detail = "" if "/" in problem or "\\" in problem else f" ({problem})"
                self.notes.add(UNPARSED, self._name(path) + detail)
            else:
                self._left_out[path] = UNKNOWN if path in survey.unknown else OTHER_SPLIT

        # Of a file with several splits, the other splits' images are named, if they are there.
        held_out = Counter(
            claim.label_file
            for claim in self._into.claims
            if claim.label_file in self.used_files and self.split not in claim.splits
            if claim.lead is None
        )
        for path, count in held_out.items():
            self.notes.add(OTHER_SPLIT, f"{count} missing image(s) in {self._name(path)}")

    def _account_for_images(self, unlabelled_is_background: bool) -> None:
        taken = {draft.source for draft in self.drafts if isinstance(draft.source, Path)}
        taken |= self._reviewed
        folders = {image.parent for image in taken}
        homes = folders | {folder.parent for folder in folders}
        per_image = any(claim.format in PER_IMAGE for claim in self.used)
        # Where one file lists a split's images, another split's file may list the rest.
        named_split = self.split or split_of(path.stem for path in self._survey.recognised)
        listed_apart = named_split and not per_image and self._split_of(folders) == {None}
        unread = {path.stem for path in self._survey.file_splits if path not in self.used_files}
        for image in self._images_around(folders, homes, per_image):
            if image in taken or image in self._left_out:
                continue
            splits = self._into.listed.get(image) or self._split_of([image.parent])
            if image in self._elsewhere or not splits & {None, self.split}:
                self._left_out[image] = OTHER_SPLIT
            elif listed_apart:
                self._left_out[image] = NOT_LISTED
            elif image.parent.name.lower() in crops.NEGATIVE and image.parent.parent in homes:
                self.drafts.append(Draft(image))
            elif is_own_picture(image):
                self._left_out[image] = OWN_PICTURE
            elif image.parent not in folders and image not in self._into.listed:
                self._left_out[image] = UNUSED_FOLDER
            elif unlabelled_is_background and image.stem not in unread:
                self.drafts.append(Draft(image))
            else:
                self._left_out[image] = NO_LABELS

    def _split_of(self, folders: Iterable[Path]) -> set[Split | None]:
        return {self._survey.folder_splits.get(folder) for folder in folders}

    def _images_around(self, folders: set[Path], homes: set[Path], per_image: bool) -> list[Path]:
        """A folder's images, and those beside the images that any labels lead to."""
        into = self._into
        if into.chosen_file in self.used_files and per_image:
            return []
        found = [] if into.chosen_file else list(into.finder.files)
        if per_image:
            folders = folders | {home / name for home in homes for name in crops.NEGATIVE}
        for folder in sorted(folders):
            if folder.is_dir() and (into.chosen_file or not folder.is_relative_to(into.root)):
                found += sorted(path for path in folder.iterdir() if not is_clutter(path.name))
        return list(dict.fromkeys(filter(is_image, [*found, *into.listed, *self._elsewhere])))

    def _name_what_is_left_out(self) -> None:
        root, left_out = self._into.root, self._left_out
        reasons: dict[Path, Counter[str]] = defaultdict(Counter)
        if any(left_out.values()):
            images = (draft.source for draft in self.drafts if isinstance(draft.source, Path))
            for path in {*left_out, *self.used_files, *images, *self._reviewed}:
                reasons[path.parent][left_out.get(path, "")] += 1
        for folder, own in [(folder, counts.copy()) for folder, counts in reasons.items()]:
            for above in folder.parents:
                reasons[above] += own

        places: dict[Path, str] = {}
        for path, what in sorted(left_out.items()):
            if what:
                whole = (
                    folder
                    for folder in reversed(path.parents[: len(path.parts) - len(root.parts) - 1])
                    if len(reasons[folder]) == 1 and reasons[folder][what] > _NAMED_SINGLY
                )
                places[next(whole, path) if path.is_relative_to(root) else path] = what
        for place, name in short_names(places, root).items():
            what = places[place]
            files = "" if place in left_out else f"/ ({reasons[place][what]} files)"
            self.notes.add(what, name + files)

    def _name(self, path: Path) -> str:
        return short_names([path], self._into.root)[path]
