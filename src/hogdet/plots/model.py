"""What a model's templates have learned, after figure 6 of Dalal and Triggs's paper."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from hogdet.core.arrays import Floats
from hogdet.core.errors import HogdetError
from hogdet.detection.model import Model
from hogdet.detection.networks.model import NetworkModel
from hogdet.detection.pyramid import Pyramid
from hogdet.detection.templates.model import TemplateModel
from hogdet.detection.templates.sliding_window import SlidingWindow, Template
from hogdet.detection.window import describe_windows
from hogdet.media.images import ImageSource, read_image
from hogdet.plots.boxes import as_picture
from hogdet.plots.strokes import as_grey, draw_strokes, full_values

if TYPE_CHECKING:
    from hogdet.detector import Detector

PANEL_SIDE = 384  # The longer one, roughly.
GAP, CAPTION, LEAST_WIDTH = 8, 22, 150

Panels = dict[str, Image.Image]


def draw_model(detector: "Detector", crop: ImageSource | None = None) -> Image.Image:
    """A row of panels for each template or, given a crop of an object, the paper's seven.

    The first three are the training examples' average gradient, and each block's largest positive
    and negative weight. With a crop follow its window, its descriptor, and that descriptor times
    the positive and the negative weights. Without one follow those weights themselves.
    """
    model = _as_templates(detector.model)
    descriptor = model.sliding_window.descriptor
    if crop is None:
        rows = [
            _overview(model, template) | _weighted(model, template, 1.0, "{} weights")
            for template in model.templates
        ]
        return _lay_out(rows)

    template, bordered = model.cut_crop(Pyramid(read_image(crop)))
    features = describe_windows(descriptor, bordered[:1]).reshape(template.weights.shape)
    features = full_values(descriptor, features)
    (down, across), window = descriptor.stride, template.window
    pixels = bordered[0, :, down:-down, across:-across].transpose(1, 2, 0)
    panels = _overview(model, template) | {
        "window": _enlarged(as_picture(pixels), template),
        "descriptor": draw_strokes(descriptor, features, window.size, _zoom(template)),
    }
    return _lay_out([panels | _weighted(model, template, features, "times {} weights")])


def _as_templates(model: Model) -> TemplateModel:
    """Networks are drawn as the template that is nearest to their verifier."""
    if isinstance(model, TemplateModel):
        return model
    if not isinstance(model, NetworkModel) or model.linearised is None:
        raise HogdetError("this model keeps no picture of what it has learned")
    template = Template(model.verifier.window, model.linearised, 0.0, model.size_range)
    kept = {
        name: getattr(model, name) for name in ("average_gradient", "crop_margin", "crop_zooms")
    }
    return TemplateModel.uncalibrated(SlidingWindow(model.verifier.descriptor, (template,)), **kept)


def _zoom(template: Template) -> int:
    return max(1, round(PANEL_SIDE / max(template.window.size)))


def _enlarged(picture: Image.Image, template: Template) -> Image.Image:
    width, height = (side * _zoom(template) for side in template.window.size)
    return picture.resize((width, height), Image.Resampling.NEAREST)


def _overview(model: TemplateModel, template: Template) -> Panels:
    panels = {}
    if model.average_gradient is not None and template is model.templates[0]:
        panels["average gradient"] = as_grey(model.average_gradient - model.average_gradient.min())
    weights = full_values(model.sliding_window.descriptor, template.weights)
    panels["largest positive weight"] = as_grey(weights.max(axis=2))
    panels["largest negative weight"] = as_grey(-weights.min(axis=2))
    return {caption: _enlarged(picture, template) for caption, picture in panels.items()}


def _weighted(
    model: TemplateModel, template: Template, features: Floats | float, caption: str
) -> Panels:
    descriptor = model.sliding_window.descriptor
    weights = full_values(descriptor, template.weights)
    return {
        caption.format(name): draw_strokes(
            descriptor,
            features * np.maximum(sign * weights, 0),
            template.window.size,
            _zoom(template),
        )
        for name, sign in (("positive", 1), ("negative", -1))
    }


def _lay_out(rows: Sequence[Panels]) -> Image.Image:
    """Panels with the same caption share a column."""
    columns = list(dict.fromkeys(caption for row in rows for caption in row))
    pitch = GAP + max(LEAST_WIDTH, *(panel.width for row in rows for panel in row.values()))
    tops = np.cumsum([CAPTION, *(GAP + max(each.height for each in row.values()) for row in rows)])
    sheet = Image.new("RGB", (GAP + pitch * len(columns), int(tops[-1])), "white")
    for index, caption in enumerate(columns):
        left = GAP + index * pitch
        ImageDraw.Draw(sheet).text((left, 3), caption, "black", ImageFont.load_default(13))
        for row, top in zip(rows, tops.tolist(), strict=False):
            if caption in row:
                sheet.paste(row[caption], (left, top))
    return sheet
