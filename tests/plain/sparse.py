"""Sparse coding and HSC, a pixel at a time."""

import numpy as np


def pursuit(vector, dictionary, sparsity):
    """Orthogonal matching pursuit. Returns an amount for every atom."""
    chosen, residual = [], vector
    for _ in range(sparsity):
        chosen.append(np.abs(dictionary @ residual).argmax())
        amounts = np.linalg.lstsq(dictionary[chosen].T, vector, rcond=None)[0]
        residual = vector - amounts @ dictionary[chosen]
    return np.bincount(chosen, amounts, len(dictionary))


def hsc(image, atoms, scale, *, cell, sparsity, rectification, power, epsilon, step):
    """`atoms` (count, side * side) are `scale` times a unit dictionary."""
    grey = image[..., 0] if image.shape[2] == 1 else (image @ [77, 150, 29] + 128) // 256
    side = round(atoms.shape[1] ** 0.5)
    padded = np.pad(grey.astype(float), side // 2, "edge")
    height, width = grey.shape
    rows, columns = np.arange(height // cell), np.arange(width // cell)
    pooled = np.zeros((len(rows), len(columns), 3, len(atoms)))
    for y in range(step // 2, height // step * step, step):
        for x in range(step // 2, width // step * step, step):
            patch = padded[y : y + side, x : x + side].ravel()
            if sparsity == 1:
                products = atoms @ patch
                code = products * (np.arange(len(atoms)) == np.abs(products).argmax()) / scale
            else:
                code = pursuit(patch - patch.mean(), atoms / scale, sparsity)
            down = np.maximum(0, 1 - np.abs((y + 0.5) / cell - 0.5 - rows))
            across = np.maximum(0, 1 - np.abs((x + 0.5) / cell - 0.5 - columns))
            parts = np.stack([np.maximum(code, 0), np.maximum(-code, 0), np.abs(code)])
            pooled += np.multiply.outer(np.outer(down, across), parts) * (step / cell) ** 2
    kept = {"signed": [0, 1], "absolute": [2], "all": [0, 1, 2]}[rectification]
    cells = pooled[:, :, kept].reshape(len(rows), len(columns), -1)
    return (cells / np.sqrt((cells**2).sum(axis=2, keepdims=True) + epsilon**2)) ** power
