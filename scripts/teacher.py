"""What DINOv2 (Oquab et al. 2023) makes of a box, for the starter to learn to predict.

Labels say little: a class and four offsets. These targets say what any box shows, in a hundred
numbers. They need `pip install torch transformers`.
"""

import hashlib
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

from hogdet.core import boxes as geometry
from hogdet.training.data.views import Views

MODEL, PATCH, PATCHES = "facebook/dinov2-small", 14, 28  # The last is for a square's side.
MEAN, DEVIATION = np.array([124, 116, 104]), np.array([58, 57, 57])
COMPONENTS, CONTRASTS = 96, 16  # Of a box's mean, and of each difference between two halves.
TARGETS = COMPONENTS + 2 * CONTRASTS
POINTS = np.stack(np.meshgrid(*[np.linspace(-0.36, 0.36, 4)] * 2), axis=2).reshape(-1, 2)


@cache
def _network():
    import torch
    from transformers import AutoModel

    # In half precision on a CPU, plain attention is the faster.
    network = AutoModel.from_pretrained(MODEL, attn_implementation="eager")
    return network.eval().to(torch.bfloat16).requires_grad_(False)


def patch_features(pixels: np.ndarray, folder: Path) -> np.ndarray:
    """(rows, columns, 384), kept in the folder for the next run."""
    file = folder / f"{hashlib.sha256(pixels.tobytes()).hexdigest()}.npy"
    if not file.exists():
        import torch

        picture = Image.fromarray(pixels.squeeze()).convert("RGB")
        # Few distinct sizes, since PyTorch prepares its products anew for each.
        grid = 2 * np.ceil(PATCHES / 2 * (picture.size / np.sqrt(np.prod(picture.size)))).astype(
            int
        )
        inputs = (np.asarray(picture.resize((PATCH * grid).tolist())) - MEAN) / DEVIATION
        outputs = _network()(torch.from_numpy(inputs).permute(2, 0, 1)[None].bfloat16())
        folder.mkdir(parents=True, exist_ok=True)
        np.save(file, outputs.last_hidden_state[0, 1:].half().numpy().reshape(*grid[::-1], -1))
    return np.load(file, mmap_mode="r")


class Teacher:
    def __init__(self, grids: list[np.ndarray], sizes: np.ndarray) -> None:
        """The `patch_features` of a set's first images, and the sizes of all."""
        sample = np.concatenate([each[::5, ::5].reshape(-1, each.shape[2]) for each in grids])
        mean, (variances, axes) = sample.mean(axis=0, dtype="f"), np.linalg.eigh(np.cov(sample.T))
        # Half whitened, so that the weak components count too, and of mean variance 1.
        spread = np.sqrt(variances[::-1][:COMPONENTS])
        axes = (axes[:, ::-1][:, :COMPONENTS] / np.sqrt(spread * spread.mean())).astype("f")
        self._table = np.concatenate(
            [((each.reshape(-1, len(mean)) - mean) @ axes).astype(np.float16) for each in grids]
        )
        self._shapes = np.array([each.shape[1::-1] for each in grids])
        self._starts = np.cumsum([0, *self._shapes.prod(axis=1)])
        self._patches = sizes[: len(grids)] / self._shapes

    def targets(self, views: Views) -> tuple[np.ndarray, np.ndarray]:
        """For each view's frame, and how far to trust them: a small box is lost in its patch."""
        image, size = np.minimum(views.image, len(self._shapes) - 1), geometry.sizes(views.frame)
        points = views.to_image(geometry.centres(views.frame)[:, None] + size[:, None] * POINTS)
        shape, patch = self._shapes[image, None], self._patches[image, None]
        x, y = np.clip(points // patch, 0, shape - 1).astype(int).transpose(2, 0, 1)
        seen = self._table[self._starts[image, None] + y * shape[..., 0] + x].astype(np.float32)
        halves = np.sign(POINTS.T).astype(np.float32) @ seen[..., :CONTRASTS] / len(POINTS)
        across = np.sqrt((size / patch[:, 0]).prod(axis=1))
        trust = np.clip(across / 3, 0, 1) * (image == views.image)
        return np.hstack([seen.mean(axis=1), 2 * halves.reshape(len(views), -1)]), trust
