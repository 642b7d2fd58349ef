"""What hogdet writes, and what it must leave alone."""

import os
import shutil
from pathlib import Path

import pytest
from fakes import BrightDetector, write_squares, write_video
from PIL import Image
from scenes import scene_with

import hogdet
from hogdet.batch.sources import expand
from hogdet.media.images import list_images

CALLS = {
    "detect set -m kites --json out/x.json": "out/x.json",
    "detect set -m kites --counts out/x.csv": "out/x.csv",
    "detect set -m kites --draw out": "out/a.png",
    "detect set -m kites --blur out": "out/a.png",
    "detect set -m kites --crops out": "out/kite/a_0.png",
    "detect clip.mkv -m kites --draw out": "out/clip.mp4",
    "detect clip.mkv -m kites --blur out": "out/clip.mp4",
    "evaluate set -m kites --json out/x.json": "out/x.json",
    "evaluate set -m kites --text out/x.txt": "out/x.txt",
    "evaluate set -m kites --report out/x.html": "out/x.html",
    "train set -o out/x.json": "out/x.json",
    "export -m hog.xml -o out/x.xml": "out/x.xml",
    "features set/a.png -o out/x.npy": "out/x.npy",
    "features set/a.png -o out/x.txt": "out/x.txt",
    "show set -o out": "out/a.png",
    "show descriptor set/a.png -o out/a.png": "out/a.png",
}


def snapshot():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture
def bright(run, monkeypatch):
    write_squares(Path("in"), 3)
    detector = BrightDetector()
    monkeypatch.setitem(vars(hogdet), "load", lambda name: detector)
    return detector


@pytest.fixture
def real(run, kites, monkeypatch):
    monkeypatch.setitem(vars(hogdet), "train", lambda *_, **__: kites)
    Path("set").mkdir()
    Image.fromarray(scene_with([[40, 30, 84, 85]], size=(160, 120))).save("set/a.png")
    Path("set/a.txt").write_text(f"0 {62 / 160} {57.5 / 120} {44 / 160} {55 / 120}\n")
    write_video(Path("clip.mkv"), [0, 100])
    kites.save("kites")
    descriptor = hogdet.opencv.HOGDescriptor()
    descriptor.setSVMDetector(hogdet.opencv.HOGDescriptor_getDefaultPeopleDetector())
    descriptor.save("hog.xml")


def test_each_output_replaces_its_own_kind_and_no_other_file(run, real):
    made = {}
    for call, target in CALLS.items():
        assert [run(call).status, run(call).status] == [0, 0], call
        made[call] = Path(target).read_bytes()
        shutil.rmtree("out")
    users = {
        ".png": Path("set/a.png").read_bytes(),
        ".xml": Path("hog.xml").read_bytes(),
        ".json": b'{"images": [], "annotations": []}',
    }
    for call, target in CALLS.items():
        Path(target).parent.mkdir(parents=True, exist_ok=True)
        suffix = Path(target).suffix
        others = [made[each] for each in CALLS if each != call and CALLS[each].endswith(suffix)]
        for data in [users.get(suffix, b"0 .5 .5 .2 .6\n"), *others]:
            Path(target).write_bytes(data)
            done = run(call)
            assert (done.status, Path(target).read_bytes() == data) == (2, True), (call, data[:40])
        Path(target).unlink()


def test_python_calls_are_guarded_too(real, kites):
    before = snapshot()
    for save in (
        kites.save,
        hogdet.opencv.HOGDescriptor().save,
        lambda path: hogdet.report.write_report(path, kites.evaluate("set")),
    ):
        with pytest.raises(hogdet.HogdetError, match="this file exists"):
            save("set/a.txt")
    assert snapshot() == before


def test_an_empty_file_is_free_unless_it_may_be_a_label(run, bright):
    Path("reserved").touch()
    Path("in/00.txt").touch()
    assert [run(f"detect in --json {name}").status for name in ("reserved", "in/00.txt")] == [0, 2]


def test_a_table_that_was_edited_is_the_users(run, bright):
    run("detect in --counts a.csv")
    Path("a.csv").write_text(Path("a.csv").read_text() + "total,3,0\n")
    assert run("detect in --counts a.csv").status == 2


def test_one_refusal_stops_every_output(run, bright):
    Path("out").mkdir()
    shutil.copy("in/00.png", "out/02.png")
    before = snapshot()
    assert run("detect in --json log --crops crops --draw out").status == 2
    assert snapshot() == before


@pytest.mark.skipif(os.name != "posix", reason="needs devices")
def test_a_device_is_written_to_and_not_replaced(run, bright):
    assert run("detect in --json /dev/null --counts /dev/null").status == 0
    assert Path("/dev/null").is_char_device()


@pytest.mark.parametrize("source", ["on", "on/*.png", "empty", "broken.png"])
def test_a_mistyped_source_leaves_earlier_results(run, bright, source):
    Path("empty").mkdir()
    Path("broken.png").touch()
    outputs = "--json log --counts a.csv --draw out --crops crops"
    run(f"detect in {outputs}")
    before = snapshot()
    assert run(f"detect {source} {outputs} --labels a.json").status == 1
    assert snapshot() == before


@pytest.mark.parametrize(
    "output",
    ["--json a", "--counts a", "--draw a", "--crops a", "--labels a --labels-format coco"],
)
def test_a_mistyped_source_among_several_replaces_nothing(run, bright, output):
    write_squares(Path("more"), 1)
    Image.new("RGB", (9, 9), "red").save("more/00.png")
    assert run(f"detect in more {output}").status == 0
    before = snapshot()
    for typo in ("on", "in/*.pgn"):
        done = run(f"detect {typo} more {output}")
        assert (done.status, f"{typo}: there is no such file" in done.err) == (1, True)
    assert snapshot() == before


def test_a_rerun_removes_its_stale_crops_and_no_others(run, bright):
    run("detect in --crops out")
    shutil.copy("in/00.png", "out/red/00_7.png")
    bright.class_names = ("blue", "green")
    assert run("detect in/00.png in/01.png --crops out").status == 0
    left = sorted(path.as_posix()[4:-4] for path in Path("out").rglob("*.png"))
    assert left == ["blue/00_0", "blue/01_0", "red/00_7", "red/02_0"]


def test_own_pictures_are_inputs_only_when_asked_for_or_sorted_into_a_set(run, bright):
    Image.open("in/00.png").save("in/photo.jpg")
    write_video(Path("in/clip.mkv"), [0, 100])
    images, everything = list_images("in"), list(expand(["in"], videos=True))
    assert run("detect in --draw in/out --blur in/blurred --crops in").status == 0
    Path("in/out").rename("in/earlier")
    assert list_images("in") == images
    assert list(expand(["in"], videos=True)) == list(expand(["in/**"], videos=True)) == everything
    assert len(list_images("in/red")) == 6
    Path("in/red/00_0.png").rename("in/kept.png")
    assert Path("in/kept.png") in list_images("in")
    run("detect in/00.png --draw emptied/out --crops emptied/crops")
    assert list(expand(["emptied", "emptied/**"])) == ["emptied", "emptied/**"]
    for name in ("emptied/out", "emptied/out/*.png", "emptied/crops"):
        assert [Path(path).is_file() for path in expand([name])] == [True]


@pytest.mark.parametrize(
    ("call", "target"),
    [
        ("detect photo.jpg --draw out", "out/photo.jpg"),
        ("detect in/00.png --blur out", "out/00.png"),
        ("detect clip.mkv --draw out --json /dev/null", "out/clip.mp4"),
        ("detect clip.mkv --counts out/a.csv", "out/a.csv"),
        ("detect clip.mkv --json out/log", "out/log"),
        ("features photo.jpg -o out/a.npy", "out/a.npy"),
    ],
)
def test_a_full_disk_is_an_error_and_leaves_no_stump(run, bright, call, target):
    resource = pytest.importorskip("resource")
    Image.open("in/00.png").resize((640, 480)).save("photo.jpg")
    Image.open("photo.jpg").save("in/00.png")
    write_video(Path("clip.mkv"), range(0, 9000, 100))
    assert run(call).status == 0
    whole = Path(target).read_bytes()
    shutil.rmtree("out")
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(whole) - 10, usual[1]))
    try:
        done = run(call)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert done.status == 1 and "cannot write it" in done.err
    if target == "out/log":
        assert whole.startswith(Path(target).read_bytes()) and Path(target).read_text()[-1] == "\n"
    else:
        assert list(Path().glob("out/*")) == []


def test_export_refuses_a_format_that_it_cannot_write(run, real):
    assert run("export -m hog.xml -o m.onnx").status == 2
    assert not Path("m.onnx").exists()
