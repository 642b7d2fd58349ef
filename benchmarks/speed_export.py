"""Time the exports beside Python, on one core.

python benchmarks/speed_export.py DATA
"""

import ctypes as c
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from speed_detector import on_each, street_scenes
from timing import best_times, readable

import hogdet
from hogdet.export import export_c, export_wasm
from hogdet.export.library import build_library
from hogdet.export.targets import target_named

SIZE, SCENES, MIN_SIZE, TURNS = (640, 480), 8, 96, 3
IN_NODE = f"""
const detector = await (await import("./hogdet.mjs")).load();
const all = (await import("node:fs")).readFileSync("scenes"), bytes = all.length / {SCENES};
let best = Infinity;
for (let turn = 0; turn < 20; turn++) {{
  const start = performance.now();
  for (let at = 0; at < all.length; at += bytes) {{
    const image = {{ data: all.subarray(at, at + bytes), width: {SIZE[0]}, height: {SIZE[1]} }};
    detector.detect({{ ...image, format: "rgb" }}, {{ minSize: {MIN_SIZE} }});
  }}
  best = Math.min(best, performance.now() - start);
}}
console.log(best / 1000);
"""


def in_c(path: Path, scenes: list[np.ndarray]):
    library, handle = c.CDLL(path), c.c_void_p()
    assert library.hogdet_open(c.byref(handle)) == 0
    options, boxes = (c.c_double * 7)(-1, MIN_SIZE, -1), (c.c_float * 1100)()
    sides = SIZE[0] | SIZE[1] << 32
    images = [(c.c_int64 * 4)(each.ctypes.data, sides, each.strides[0], 0) for each in scenes]
    return lambda: [library.hogdet_detect(handle, each, options, boxes, 100) for each in images]


def main(data: Path, folder: Path) -> None:
    detector, scenes = hogdet.load("pedestrian"), street_scenes(data, SIZE, SCENES)
    for name, export in (("c", export_c), ("wasm", export_wasm)):
        export(detector, folder / name)  # Warms the linker.
        start = time.perf_counter()
        export(detector, folder / name)
        print(f"An export to {name} takes {readable(time.perf_counter() - start)}")
    target, files = target_named(None), {"C": next(folder.glob("c/lib*"))}
    for each in target.instruction_sets:
        [code] = build_library(
            detector.model, target._replace(instruction_sets=(each,)), "hogdet"
        ).values()
        files[f"C, {each.name} alone"] = folder / f"{each.name}.so"
        files[f"C, {each.name} alone"].write_bytes(code)
    (folder / "wasm/scenes").write_bytes(np.array(scenes).tobytes())

    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    calls = [on_each(detector.detect, scenes, min_size=MIN_SIZE, threads=1)]
    calls += [in_c(each, scenes) for each in files.values()]
    node = partial(
        subprocess.check_output, ["node", "--input-type=module", "-e", IN_NODE], cwd=folder / "wasm"
    )
    times = np.min([[*best_times(*calls, turns=2), float(node())] for _ in range(TURNS)], axis=0)
    files = {"Python": None, **files, "WebAssembly in Node": folder / "wasm/hogdet.wasm"}
    print("\n| Form | A scene | Of Python's time | Size |\n| --- | --- | --- | --- |")
    for (name, file), seconds in zip(files.items(), times, strict=True):
        size = f"{file.stat().st_size / 1000:.0f} KB" if file else ""
        print(f"| {name} | {readable(seconds / SCENES)} | {seconds / times[0]:.2f} | {size} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(scratch))
