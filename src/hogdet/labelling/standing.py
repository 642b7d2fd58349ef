"""How the work and the models stand, as the page shows it."""

from collections import Counter
from itertools import islice
from typing import Any

from hogdet.labelling import examples
from hogdet.labelling.background import FIRST_TRAINING
from hogdet.labelling.learner import Learner
from hogdet.labelling.suggester import Suggester
from hogdet.labelling.suggestions import corrections
from hogdet.labelling.workspace import Workspace

Json = dict[str, Any]

RECENT = 20


def pictures(workspace: Workspace, since: int) -> list[Json]:
    """Those that changed after this revision, and all of them if the list did."""
    is_whole = since < workspace.listed_at
    return [
        {
            "index": index,
            "name": name,
            "revision": workspace.changed_at[name],
            "complete": workspace.sheet(name).complete,
            "counts": Counter(box.class_id for box in workspace.sheet(name).objects),
            "problem": workspace.problems.get(name),
        }
        for index, name in enumerate(workspace.names if since < workspace.revision else ())
        if is_whole or workspace.changed_at[name] > since
    ]


def effort(workspace: Workspace) -> list[tuple[int, int]]:
    """The corrections and the objects of the last pictures to be finished here, oldest first."""
    own = (n for n in workspace.labelled() if workspace.folder / n not in workspace.others.images)
    sheets = islice((sheet for sheet in map(workspace.sheet, own) if sheet.complete), RECENT)
    return [(corrections(sheet), len(sheet.objects)) for sheet in sheets][::-1]


def learning(learner: Learner, name: str | None) -> Json:
    """`models` are those behind this picture's suggestions, and `newest` those that count."""
    workspace, newest = learner.workspace, learner.full_models()
    finished, review = examples.finished(workspace), learner.reviews.get(name or "")
    shown = review.models if review and not workspace.sheet(name or "").complete else newest

    def described(model: Suggester) -> Json:
        is_undone = not model.finished <= finished
        return {
            "kind": model.kind,
            "pictures": 0 if is_undone else len(model.finished),
            "score": None if is_undone else model.score,
            "self_trained": model.self_trained,
            "threshold": model.detector.threshold,
        }

    return {
        "to_finish": max(FIRST_TRAINING - len(finished), 0),
        "warm": learner.warm,
        "generation": learner.generation,
        "training": learner.activity is not None,
        "problem": learner.problem,
        "models": [described(model) for model in shown],
        "newest": [described(model) for model in newest],
        "is_behind": [model for model in shown if model.kind != "quick"] != newest,
    }
