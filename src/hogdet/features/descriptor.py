"""What every descriptor offers, to users and to the sliding_window."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from hogdet.core.arrays import Floats, Planes
from hogdet.core.errors import HogdetError
from hogdet.core.settings import check_names
from hogdet.core.threads import parallel_map
from hogdet.kernels.pixels.planes import to_planes
from hogdet.kernels.writer import Writer
from hogdet.media.images import ImageSource, read_image

PIXELS_A_BATCH = 1 << 18  # Few enough that a batch and its features stay in the cache.


@dataclasses.dataclass
class Descriptor(ABC):
    """Turns pixels into a regular grid of vectors. Its dataclass fields are its settings.

    The window whose corner is at pixel (row * stride, column * stride) is described by the
    `grid_shape(window height, window width)` grid points that start at (row, column).
    """

    @property
    @abstractmethod
    def stride(self) -> tuple[int, int]:
        """Pixels between grid points, down and across."""

    @property
    @abstractmethod
    def depth(self) -> int:
        """Values at each grid point."""

    @property
    @abstractmethod
    def footprint(self) -> tuple[int, int]:
        """Height and width of the smallest image that has a grid point."""

    @property
    @abstractmethod
    def reach(self) -> int:
        """How many pixels beyond its footprint can change a grid point's values."""

    @abstractmethod
    def grids(self, planes: Planes) -> Floats:
        """(images, 1 or 3 channels, height, width) to float32 (images, rows, depth, columns).

        Columns come last so that a vector's lanes are neighbouring windows. The images are at
        least as large as the footprint. Either array may be a view, with a contiguous last axis.
        """

    def writer(self, widest: int) -> Writer | None:
        """`grids` for use inside a kernel, on images up to this wide, if it needs no Python."""
        return None

    def learned(self) -> dict[str, Floats]:
        """The arrays that `fit` made, by attribute name, for a model file."""
        return {}

    def learned_shapes(self) -> dict[str, tuple[int, ...]]:
        """The shapes that those arrays have once it is fitted."""
        return {}

    def grid_shape(self, height: int, width: int) -> tuple[int, int]:
        (down, across), (tall, wide) = self.stride, self.footprint
        return (height - tall) // down + 1, (width - wide) // across + 1

    def fit(self, images: Iterable[ImageSource], y: object = None) -> Self:
        """Learn from images. Most descriptors have nothing to learn."""
        return self

    def map(self, image: ImageSource) -> Floats:
        """The dense grid of one image, as float32 (rows, columns, depth)."""
        planes = to_planes(read_image(image))
        self._check_size(*planes.shape[1:])
        return np.ascontiguousarray(self.grids(planes[None])[0].transpose(0, 2, 1))

    def transform(self, images: Iterable[ImageSource], *, threads: int | None = None) -> Floats:
        """One row for each image: its `map`, flattened. The images must be of one size."""
        sources = list(images)
        if not sources:
            raise HogdetError("transform was given no images")
        height, width = read_image(sources[0]).shape[:2]
        self._check_size(height, width)
        result = np.empty((len(sources), *self.grid_shape(height, width), self.depth), np.float32)
        batch_size = max(1, PIXELS_A_BATCH // (height * width))

        def describe(start: int) -> None:
            batch = [read_image(source) for source in sources[start : start + batch_size]]
            for index, pixels in enumerate(batch, start):
                if pixels.shape[:2] != (height, width):
                    raise HogdetError(
                        f"image {index} is {pixels.shape[1]}x{pixels.shape[0]} but image 0 is "
                        f"{width}x{height}; resize them to one size"
                    )
            if len({pixels.shape for pixels in batch}) > 1:
                batch = [np.broadcast_to(pixels, (height, width, 3)) for pixels in batch]
            planes = to_planes(np.concatenate(batch)).reshape(-1, len(batch), height, width)
            grids = self.grids(planes.swapaxes(0, 1))
            result[start : start + batch_size] = grids.swapaxes(2, 3)

        parallel_map(describe, range(0, len(sources), batch_size), threads)
        return result.reshape(len(sources), -1)

    def fit_transform(self, images: Iterable[ImageSource], y: object = None) -> Floats:
        images = list(images)
        return self.fit(images).transform(images)

    def _check_size(self, height: int, width: int) -> None:
        tall, wide = self.footprint
        if height < tall or width < wide:
            raise HogdetError(
                f"a {width}x{height} image is too small for this {type(self).__name__}, "
                f"which needs at least {wide}x{tall}"
            )

    def __sklearn_is_fitted__(self) -> bool:
        return self.learned().keys() == self.learned_shapes().keys()

    def __sklearn_tags__(self) -> Any:
        """A transformer of images. Only scikit-learn calls this, so it is there to import."""
        from sklearn.utils import InputTags, Tags, TargetTags, TransformerTags

        return Tags(
            estimator_type=None,
            target_tags=TargetTags(required=False),
            transformer_tags=TransformerTags(preserves_dtype=[]),
            input_tags=InputTags(two_d_array=False, three_d_array=True),
            requires_fit=bool(self.learned_shapes()),
        )

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The settings, as scikit-learn asks for them."""
        return {each.name: getattr(self, each.name) for each in dataclasses.fields(self)}

    def set_params(self, **settings: Any) -> Self:
        """Change settings, and forget what was learned under the old ones."""
        check_names(type(self).__name__, settings, list(self.get_params()))
        self.__dict__ = dataclasses.replace(self, **settings).__dict__
        return self
