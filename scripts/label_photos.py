"""Find the objects in the public photos with DETR, since no source labels them all.

    pip install torch torchvision transformers timm
    python scripts/label_photos.py CHECKOUTS out/detr.jsonl

Each line of the output holds a photo's model-labelled boxes, as shares of its width and height.
Photos that the file already holds are skipped.
"""

import argparse
import json
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from photo_sources import photos
from PIL import Image
from torch.nn.utils.fusion import fuse_conv_bn_weights
from transformers import AutoModelForObjectDetection

MODEL, LEAST_CONFIDENCE = "facebook/detr-resnet-50", 0.2
MEAN, DEVIATION = np.array([124, 116, 104]), np.array([58, 57, 57])
# How many photos of each source, and the side of a square with as many pixels as DETR is shown.
WORK = {
    "osie": (700, 448),
    "pets": (101, 320),
    "voc": (600, 384),
    "open_people": (1200, 416),
    "coco": (696, 416),
    "open_cars": (900, 416),
    "riders": (200, 416),
    "bridges": (600, 576),
    "bangladesh": (400, 480),
    "indonesia": (400, 448),
    "open_vehicles": (300, 384),
    "manaus": (80, 576),
    "motorways": (120, 576),
    "inria": (614, 448),
    "masks": (200, 384),
    "fddb": (200, 320),
}


def fast_detr() -> torch.nn.Module:
    """In half precision, with each normalisation folded into the convolution before it."""
    model = AutoModelForObjectDetection.from_pretrained(MODEL).eval()
    modules = list(model.model.backbone.named_modules())
    for (_, before), (name, norm) in pairwise(modules):
        if hasattr(norm, "running_var"):
            before.weight, before.bias = fuse_conv_bn_weights(
                before.weight,
                None,
                norm.running_mean,
                norm.running_var,
                1e-5,
                norm.weight,
                norm.bias,
            )
            model.model.backbone.set_submodule(name, torch.nn.Identity())
    model.model.to(torch.bfloat16, memory_format=torch.channels_last)  # The heads need precision.
    return model


@torch.inference_mode()
def find(model: torch.nn.Module, picture: Image.Image, side: int) -> list[list]:
    """Rows of the likeliest class, the confidence that it is an object, and a box."""
    # Few distinct sizes, since PyTorch prepares its convolutions anew for each.
    size = np.multiply(picture.size, side / np.sqrt(np.prod(picture.size)) / 32).round() * 32
    pixels = np.asarray(picture.resize(size.astype(int).tolist(), Image.Resampling.BILINEAR))
    inputs = torch.from_numpy((pixels[None] - MEAN) / DEVIATION).permute(0, 3, 1, 2)
    queries = model.model(pixel_values=inputs.bfloat16()).last_hidden_state[0].float()
    chances = model.class_labels_classifier(queries).softmax(-1)[:, :-1]  # The last is "nothing".
    centres, sizes = model.bbox_predictor(queries).sigmoid().split(2, dim=1)
    boxes = torch.hstack([centres - sizes / 2, centres + sizes / 2]).clip(0, 1)
    names = model.config.id2label
    return [
        [names[int(chance.argmax())], *(round(value, 4) for value in [float(chance.sum()), *box])]
        for chance, box in zip(chances, boxes.tolist(), strict=True)
        if chance.sum() > LEAST_CONFIDENCE
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkouts", type=Path)
    parser.add_argument("output", type=Path)
    options = parser.parse_args()
    model = fast_detr()
    options.output.parent.mkdir(parents=True, exist_ok=True)
    with options.output.open("a", buffering=1) as output:
        done = {json.loads(line)[0] for line in options.output.read_text().splitlines()}
        for source, (most, side) in WORK.items():
            for photo in photos(options.checkouts, source, most):
                if photo.key not in done:
                    print(json.dumps([photo.key, find(model, photo.picture(), side)]), file=output)


if __name__ == "__main__":
    main()
