"""31-d HOG straight from its definition, in floating point."""

import numpy as np


def fhog(image, cell, colour=False):
    image = image.astype(float)
    height, width, _ = image.shape
    gx, gy = np.zeros((2, *image.shape))
    gx[1:-1, 1:-1] = image[1:-1, 2:] - image[1:-1, :-2]
    gy[1:-1, 1:-1] = image[2:, 1:-1] - image[:-2, 1:-1]
    strongest = (gx**2 + gy**2).argmax(2)[..., None]
    gx, gy = (np.take_along_axis(g, strongest, 2)[..., 0] for g in (gx, gy))
    angles = np.radians(20 * np.arange(9))
    along = np.round(gx[..., None] * np.cos(angles) + gy[..., None] * np.sin(angles), 9)
    line = np.abs(along).argmax(2)
    direction = line + 9 * (np.take_along_axis(along, line[..., None], 2)[..., 0] < 0)
    votes = np.hypot(gx, gy)[..., None] * (direction[..., None] == np.arange(18))

    def tents(size):
        position = (np.arange(size) + 0.5) / cell - 0.5
        return np.maximum(0, 1 - np.abs(position - np.arange(size // cell)[:, None]))

    def pool(values):
        return np.einsum("ry,cx,yxd->rcd", tents(height), tents(width), values, optimize=True)

    signed = pool(votes)
    unsigned = signed[..., :9] + signed[..., 9:]
    energy = np.pad((unsigned**2).sum(2), 1, mode="edge")
    blocks = energy[:-1, :-1] + energy[1:, :-1] + energy[:-1, 1:] + energy[1:, 1:]
    four = [blocks[1:, 1:], blocks[:-1, 1:], blocks[1:, :-1], blocks[:-1, :-1]]
    scales = 1 / np.sqrt(np.stack(four)[..., None] + 1e-4)
    clipped = np.minimum(signed * scales, 0.2)
    parts = [
        0.5 * clipped.sum(0),
        0.5 * np.minimum(unsigned * scales, 0.2).sum(0),
        0.2357 * clipped.sum(3).transpose(1, 2, 0),
    ]
    if colour:
        inner = np.pad(np.ones((height - 2, width - 2)), 1)[..., None]
        mean = pool(np.broadcast_to(image, (height, width, 3)) * inner) / pool(inner) / 255
        parts.append(mean @ [[1 / 3, 1, 0.5], [1 / 3, -1, 0.5], [1 / 3, 0, -1]] - [0.5, 0, 0])
    return np.concatenate(parts, 2)
