"""The page's requests: each takes a JSON object, calls the project, and gives JSON or a file."""

from io import BytesIO

from hogdet.core.errors import HogdetError
from hogdet.datasets.drafts import listed
from hogdet.datasets.formats.page import Box
from hogdet.datasets.formats.page.identity import digest, size_of
from hogdet.labelling import copying, downloads, frames, pictures, standing, suggestions
from hogdet.labelling.learner import Learner
from hogdet.labelling.project import Project
from hogdet.labelling.shapes import Shape
from hogdet.labelling.standing import Json


class Api:
    """Every public method is a request, and its keywords are the object's fields."""

    def __init__(self, project: Project) -> None:
        self._project, self._workspace = project, project.workspace
        self._counting: tuple[str, int, int] | None = None

    def state(self, since: int, name: str | None = None) -> Json:
        """All that the page shows around the picture `name`. Of the list, what changed `since`."""
        project, workspace, learner = self._project, self._workspace, self._project.learner
        with workspace.lock:
            return {
                "revision": workspace.revision,
                "count": len(workspace.names),
                "pictures": standing.pictures(workspace, since),
                "classes": list(workspace.table.live.items()),
                "notices": project.notices + workspace.notices,
                "altered": listed([entry.name for entry in workspace.altered]),
                "trouble": project.trouble,
                "video": project.is_video,
                "shapes": project.shapes.to_json(),
                "command": project.command(),
                "counting": self._counting,
                "overlaps": (suggestions.SAME_CLASS_IOU, suggestions.SAME_PLACE_IOU),
                "effort": standing.effort(workspace),
                "learner": learner and standing.learning(learner, name),
            }

    def sheet(self, name: str) -> Json:
        path = self._workspace.path(name)
        content = digest(path), size_of(path)
        with self._workspace.lock:
            revision = self._workspace.changed_at[name]
            return self._workspace.sheet(name).to_json() | {
                "revision": revision,
                "content": content,
            }

    def edit(
        self,
        name: str,
        boxes: Json,
        content: tuple[str, int] | None = None,
        seen: list[str] | None = None,
        **marks: bool | None,
    ) -> Json:
        """`content` is that of the picture's `sheet`, and finds it if it has been renamed."""
        workspace = self._learner.workspace
        parsed = {key: Box.from_json(box) if box else None for key, box in boxes.items()}
        if not isinstance(marks.get("complete"), bool | None):
            raise ValueError("complete must be true, false or null")
        name = workspace.name_now(name, *content) if content else name
        workspace.edit(name, parsed, seen=seen, **marks)
        return {}

    def edit_shapes(self, shapes: Json) -> Json:
        parsed = {key: Shape.from_json(shape) if shape else None for key, shape in shapes.items()}
        self._project.shapes.edit(parsed)
        return {}

    def name_class(self, name: str, class_id: int | None) -> Json:
        return {"class_id": self._learner.workspace.name_class(name, class_id)}

    def merge_class(self, class_id: int, into: int | None) -> Json:
        self._learner.workspace.merge_class(class_id, into)
        return {}

    def reattach(self) -> Json:
        self._learner.workspace.reattach()
        return {}

    def suggest(self, name: str, same_model: bool) -> Json:
        found, threshold = self._learner.suggest(name, same_model=same_model)
        by_key = {each.key: each.box.to_json() | {"confidence": each.confidence} for each in found}
        return {"suggestions": by_key, "threshold": threshold}

    def copy(self, name: str) -> Json:
        """Boxes for the page to add, so that it can undo that."""
        source = copying.source_for(self._workspace, name)
        follow = frames.are_frames(self._workspace.folder)
        boxes = copying.copied(self._learner, source, name, follow=follow)
        return {"source": source, "boxes": {key: box.to_json() for key, box in boxes.items()}}

    def next_picture(self, after: str | None) -> Json:
        return {"name": self._learner.next_picture(after)}

    def picture(self, name: str, small: bool) -> downloads.Download:
        try:
            encode = pictures.thumbnail if small else pictures.full_size
            return "picture.jpg", BytesIO(encode(self._workspace.path(name)))
        except HogdetError as error:
            self._workspace.set_aside(name, error)
            raise

    def download_model(self) -> downloads.Download:
        return downloads.model(self._learner)

    def download_labels(self, format: str, unfinished: bool = False) -> downloads.Download:
        return downloads.labels(self._learner.workspace, format, unfinished=unfinished)

    def download_counts(self, threshold: float | None = None) -> downloads.Download:
        def progress(stage: str, done: int, total: int) -> None:
            if self._project.stopping.is_set():
                raise HogdetError("the server was stopped")
            self._counting = (stage, done, total)

        try:
            return downloads.counts(self._learner, threshold, progress)
        finally:
            self._counting = None

    @property
    def _learner(self) -> Learner:
        if self._project.learner is None:
            raise HogdetError("the folder's labels are still being read")
        return self._project.learner
