"""Find the people in INRIA Person's training scenes with DETR, for `train_pedestrian.py`.

    pip install torch torchvision transformers timm
    python scripts/find_unlabelled_people.py DATA out/people.json

The set leaves many people unlabelled, and those who are seen whole must not be learned as
background. The output holds model-labelled boxes, by file name.
"""

import argparse
import json
from pathlib import Path

import torch
from PIL import Image
from transformers import AutoImageProcessor, AutoModelForObjectDetection

MODEL, PERSON, LEAST_CONFIDENCE = "facebook/detr-resnet-50", 1, 0.7


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("output", type=Path)
    options = parser.parse_args()
    size = {"shortest_edge": 560, "longest_edge": 800}
    processor = AutoImageProcessor.from_pretrained(MODEL, size=size)
    model = AutoModelForObjectDetection.from_pretrained(MODEL).to(memory_format=torch.channels_last)

    people = {}
    for path in sorted((options.data / "people/train/scenes").glob("*.jpg")):
        scene = Image.open(path).convert("RGB")
        with torch.inference_mode(), torch.autocast("cpu", torch.bfloat16):
            outputs = model(**processor(scene, return_tensors="pt"))
        outputs.logits, outputs.pred_boxes = outputs.logits.float(), outputs.pred_boxes.float()
        (found,) = processor.post_process_object_detection(
            outputs, LEAST_CONFIDENCE, [scene.size[::-1]]
        )
        people[path.name] = found["boxes"][found["labels"] == PERSON].tolist()
    options.output.parent.mkdir(parents=True, exist_ok=True)
    options.output.write_text(json.dumps(people))


if __name__ == "__main__":
    main()
