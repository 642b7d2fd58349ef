"""An image at every power-of-two size, from which levels and crops are cut."""

from hogdet.core.arrays import Boxes, Floats, Pixels, Planes
from hogdet.kernels.pixels.pyramid import cut_boxes, full_size, octaves_of

MOST_ENLARGEMENT = 4  # Beyond this a window's cells hold no detail, and the cost explodes.


class Pyramid:
    """Bilinear sampling only shrinks well by up to 2, so each cut starts from the right octave."""

    def __init__(self, pixels: Pixels, *, reverse: bool = False, shrunk: int = 1) -> None:
        """`reverse` takes the channels last first.

        With `shrunk`, the pixels are a later octave of an image that many times as wide and tall.
        Sizes and boxes still refer to that image.
        """
        height, width, self.channels = pixels.shape
        self.height, self.width = height * shrunk, width * shrunk
        self.octaves = octaves_of(pixels, reverse, shrunk)

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height

    @property
    def planes(self) -> Planes:
        """The pixels that were given."""
        return full_size(self.octaves)

    def cut(
        self,
        boxes: Boxes,
        height: int,
        width: int,
        angles: Floats | None = None,
        growth: tuple[float, float] = (1.0, 1.0),
    ) -> Planes:
        """Stretch each box onto height x width pixels; one with x1 < x0 comes out mirrored.

        About their centres, the boxes first grow by `growth`, across and down, and turn by
        `angles`, in radians. Beyond the image, its edge repeats.
        """
        return cut_boxes(self.octaves, boxes, height, width, angles, growth)
