"""The manual is true: its Python runs, and the names and options that it shows exist.

A page's snippets run in order in one namespace, in an empty folder. A file that they read is made
for them according to its suffix, and they may use the names in `given` without defining them.
"""

import inspect
import re
import shutil
import subprocess
import sys
import textwrap
from functools import reduce
from pathlib import Path

import numpy as np
import pytest
import typer
from fakes import write_video
from PIL import Image
from scenes import labelled_set

import hogdet
from hogdet.cli import app
from hogdet.datasets.export import write_labels

ROOT = Path(__file__).parents[1]
PAGES = {
    path.name: path.read_text("utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]
}
FILE_NAME = re.compile(r'"(\w[\w/-]*(?:/|\.(?:jpg|png|mp4|mkv|hogdet|zip|json)))"')
MANUAL = "\n".join(PAGES.values())


def snippets(page):
    blocks = re.findall(r"(?ms)^ *```py(?:thon)?\n(.*?)^ *```", PAGES[page])
    return [textwrap.dedent(block) for block in blocks]


def make(name, dataset, detector):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix in (".jpg", ".png"):
        Image.fromarray(dataset.images[0].pixels()).save(path)
    elif path.suffix in (".mp4", ".mkv"):
        write_video(path, range(0, 600, 100), size=(320, 240), codec="mpeg4")
    elif path.suffix == ".hogdet":
        detector.save(path)
    elif path.suffix == ".zip":
        write_labels("yolo", "zipped", dataset.images, dataset.class_names)
        shutil.make_archive(path.with_suffix(""), "zip", "zipped")
    else:
        write_labels("coco" if path.suffix else "yolo", path, dataset.images, dataset.class_names)


@pytest.mark.parametrize("page", sorted(filter(snippets, PAGES)))
def test_the_snippets_run(page, kites, tmp_path, monkeypatch):
    def train(*arguments, real=hogdet.train, **options):
        """Checks the call and reads its data, but skips the learning."""
        hogdet.datasets.read_dataset(inspect.signature(real).bind(*arguments, **options).args[0])
        return kites

    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(vars(hogdet), "train", train)
    dataset = labelled_set(2)
    photo = dataset.images[0].pixels()
    given = {"hogdet": hogdet, "np": np, "detector": kites, "found": kites.detect(photo)}
    given |= {"photo": photo, "empty_street": photo, "frame": photo, "frames": [photo] * 3}
    given |= {"crops": [photo[:128, :64], photo[:128, 64:128]], "cv2": pytest.importorskip("cv2")}
    for code in snippets(page):
        compiled = compile(code, page, "exec")
        if re.search(r"://|/dev/|VideoCapture\(\d", code):  # It needs a camera or another machine.
            exec("\n".join(re.findall(r"(?m)^(?:from|import) .*", code)), given)
            continue
        reading = re.sub(r".*(write_|\.save\().*", "", code)
        for name in FILE_NAME.findall(reading):
            if not Path(name).exists():
                make(name, dataset, kites)
        exec(compiled, given)


def test_every_name_needs_only_import_hogdet():
    names = set(re.findall(r"(?<![\w/.-])hogdet((?:\.[A-Za-z]\w*)+)", MANUAL))
    names -= {".h", ".wasm", ".mjs", ".d.mts"}  # An export's files.
    paths = [name.split(".")[1:] for name in names]
    for path in paths:
        reduce(getattr, path, hogdet)
    # Here, other tests have imported the inner modules already.
    inner = {".".join(path[:2]) for path in paths if len(path) > 1}
    for module in inner & {name.removeprefix("hogdet.") for name in sys.modules}:
        subprocess.run([sys.executable, "-c", f"import hogdet; hogdet.{module}"], check=True)


def options_of(command):
    own = {name for each in command.params for name in each.opts + each.secondary_opts}
    return own.union({"--help"}, *map(options_of, getattr(command, "commands", {}).values()))


def test_every_command_line_uses_options_that_exist():
    commands = typer.main.get_command(app).commands
    calls = re.findall(r"(?m)(?:^|`)hogdet ([a-z][a-z-]+) ([^`#|\n]*)", MANUAL)
    calls = [(name, rest) for name, rest in calls if name in commands or " -" in f" {rest}"]
    assert calls
    for name, rest in calls:
        assert set(re.findall(r"--[a-z][a-z-]*", rest)) <= options_of(commands[name]), (name, rest)


def test_the_report_advises_only_options_that_exist():
    commands = typer.main.get_command(app).commands
    advice = inspect.getsource(hogdet.report.advice)
    for_training = set(re.findall(r"train with (--[a-z-]+)", advice))
    assert set() < for_training <= options_of(commands["train"])
    for command in ("evaluate", "detect"):
        assert set(re.findall(r"--[a-z-]+", advice)) - for_training <= options_of(commands[command])
