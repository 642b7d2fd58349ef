"""The HOG family in plain NumPy, one block at a time, with an exact arctangent."""

import numpy as np
from scipy.ndimage import correlate, gaussian_filter
from skimage import color

# For gx; gy takes the transpose.
MASKS = {
    "centred": [[-1, 0, 1]],
    "uncentred": [[0, -1, 1]],
    "cubic": [[1, -8, 0, 8, -1]],
    "diagonal": [[0, 0, 0], [0, -1, 1], [0, -1, 1]],
    "sobel": [[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]],
}


def levels(image, colour, gamma, smoothing):
    image = image.astype(float)
    if colour == "grey":
        image = np.floor(image @ [9798, 19235, 3735] / 32768 + 0.5)[..., None]
    curve = {"none": np.positive, "sqrt": np.sqrt, "log": np.log1p}[gamma]
    image = curve(image)
    if colour in ("lab", "luv", "xyz"):
        scale = 255 if colour == "xyz" else 2.55
        image = scale * getattr(color, f"rgb2{colour}")(image / curve(255.0))
    radius = int(np.ceil(3 * smoothing))
    return gaussian_filter(image, smoothing, mode="mirror", radius=radius, axes=(0, 1))


def votes(image, settings):
    """(height, width, bins) for an RGB image and a descriptor's settings."""
    planes = levels(image, settings["colour"], settings["gamma"], settings["smoothing"])
    mask = np.array(MASKS[settings["mask"]], float)
    gx, gy = (correlate(planes, each[..., None], mode="mirror") for each in (mask, mask.T))
    best = (gx**2 + gy**2).argmax(axis=2)[..., None]
    gx, gy = np.take_along_axis(gx, best, 2), np.take_along_axis(gy, best, 2)
    length, limit = np.hypot(gx, gy), settings["vote_limit"]
    weight = {
        "magnitude": length,
        "sqrt": np.sqrt(length),
        "square": length**2,
        "clipped": np.minimum(length, limit),
        "binary": 1.0 * (length > limit),
    }[settings["vote"]]
    bins = settings["bins"]
    position = np.arctan2(gy, gx) * bins / (np.pi * (1 + settings["signed"])) - 0.5
    lower = np.floor(position)
    upper_share = position - lower if settings["interpolate"] else np.rint(position - lower)
    return weight * sum(
        share * (bin_ % bins == np.arange(bins))
        for bin_, share in ((lower, 1 - upper_share), (lower + 1, upper_share))
    )


def normalised(block, settings):
    name, epsilon = settings["norm"], settings["epsilon"]
    if name.startswith("L1"):
        return (block / (block.sum() + epsilon)) ** (0.5 if name == "L1-sqrt" else 1)
    if name.startswith("L2"):
        block = block / np.sqrt((block**2).sum() + epsilon**2)
    if name == "L2-Hys":
        block = np.minimum(block, settings["clip"])
        block = block / np.sqrt((block**2).sum() + 1e-6)
    return block


def _pair(size):
    return (size, size) if np.isscalar(size) else size


def _slide(image, cells, step, sigma, settings):
    """`cells` is (cells, height, width): each pixel's share in each."""
    _, tall, wide = cells.shape
    y, x = np.indices((tall, wide)) + 0.5
    if sigma:
        cells = cells * np.exp(-((x - wide / 2) ** 2 + (y - tall / 2) ** 2) / (2 * sigma**2))
    cast = votes(image, settings)
    across, down = _pair(step)
    return np.array(
        [
            [
                normalised(
                    np.tensordot(cells, cast[top : top + tall, left : left + wide]).ravel(),
                    settings,
                )
                for left in range(0, image.shape[1] - wide + 1, across)
            ]
            for top in range(0, image.shape[0] - tall + 1, down)
        ]
    )


def rectangular(image, settings):
    (cell_width, cell_height), (columns, rows) = _pair(settings["cell"]), _pair(settings["block"])
    y, x = np.indices((rows * cell_height, columns * cell_width))

    def share(pixel, side, cell):
        if settings["interpolate"]:
            return np.maximum(0, 1 - abs((pixel + 0.5) / side - 0.5 - cell))
        return pixel // side == cell

    cells = [
        share(y, cell_height, i) * share(x, cell_width, j) for i, j in np.ndindex(rows, columns)
    ]
    sigma = settings["gaussian"] * np.mean(y.shape)
    return _slide(image, np.array(cells), settings["step"] or settings["cell"], sigma, settings)


def circular(image, settings):
    radii = settings["radius"] * settings["expansion"] ** np.arange(settings["rings"])
    side = 2 * int(np.ceil(radii[-1]))
    y, x = (np.indices((8 * side, 8 * side)) + 0.5) / 8 - side / 2
    distance, turn = np.hypot(x, y), np.arctan2(y, x) / (2 * np.pi) % 1
    cells = []
    for inner, outer in zip([0, *radii], radii, strict=False):
        sectors = settings["sectors"] if inner or settings["split_centre"] else 1
        for sector in range(sectors):
            inside = (inner < distance) & (distance <= outer) & (np.floor(turn * sectors) == sector)
            cells.append(inside.reshape(side, 8, side, 8).mean(axis=(1, 3)))
    return _slide(image, np.array(cells), settings["step"], settings["gaussian"] * side, settings)


def integral(image, boxes, settings):
    cast = votes(image, settings)
    columns, rows = _pair(settings["cells"])
    described = []
    for x0, y0, x1, y1 in boxes:
        xs = np.floor(np.linspace(x0, x1, columns + 1) + 0.5).astype(int).clip(0)
        ys = np.floor(np.linspace(y0, y1, rows + 1) + 0.5).astype(int).clip(0)
        cells = [
            cast[ys[i] : ys[i + 1], xs[j] : xs[j + 1]].sum(axis=(0, 1))
            for i, j in np.ndindex(rows, columns)
        ]
        described.append(normalised(np.concatenate(cells), settings))
    return np.array(described)
