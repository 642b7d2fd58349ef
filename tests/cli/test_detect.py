"""`hogdet detect` around a detector whose answers are obvious."""

import csv
import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import fakes
import numpy as np
import pytest
from fakes import BrightDetector, square_at, write_squares, write_video
from PIL import Image

import hogdet
from hogdet.datasets import read_dataset
from hogdet.media.video import Video


@pytest.fixture(autouse=True)
def detector(monkeypatch, tmp_path):
    write_squares(tmp_path / "in", 4)
    detector = BrightDetector()
    monkeypatch.setitem(vars(hogdet), "load", lambda name: detector)
    return detector


def files(folder):
    return sorted(path.relative_to(folder).as_posix() for path in Path(folder).rglob("*.*"))


def write_pages(name, count):
    first, *rest = (Image.fromarray(square_at(x)) for x in range(count))
    first.save(name, save_all=True, append_images=rest)


def table(name):
    return list(csv.reader(Path(name).read_text("utf-8").splitlines()))


def test_json_lines_have_the_promised_form_and_a_bad_file_does_not_stop_the_rest(run):
    Path("in/01.png").write_bytes(b"")
    done = run("detect in --json -")
    lines = [json.loads(line) for line in done.out.splitlines()]
    assert lines[2] == {
        "source": str(Path("in/02.png")),
        "width": 64,
        "height": 48,
        "detections": [{"xyxy": [2, 10, 10, 18], "confidence": 0.9, "class_name": "red"}],
    }
    assert (len(lines), list(lines[1]), done.status) == (4, ["source", "error"], 1)
    assert "01.png: it is empty" in done.err
    assert "Found 3 objects (red) in 3 images" in done.err


def test_inputs_with_one_base_name_get_their_own_pictures(run):
    Path("other").mkdir()
    Image.fromarray(square_at(30)).save("other/00.png")
    assert run("detect in/00.png other/00.png --draw out --crops crops").status == 0
    assert files("out") == ["00-2.png", "00.png"]
    assert files("crops") == ["red/00-2_0.png", "red/00_0.png"]
    assert np.array_equal(Image.open("crops/red/00-2_0.png"), square_at(0)[10:18, :8])
    assert Image.open("out/00-2.png").getpixel((37, 17))[1] == 255


def test_class_names_stay_text_in_paths_and_in_the_terminal(run, detector):
    detector.class_names = ("../../up\x1b[2J", "green")
    done = run("detect in/00.png --crops deep/crops")
    assert len(list(Path("deep/crops").glob("*/00_0.png"))) == 1
    assert "\x1b" not in done.out + done.err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--draw in", "also names this file"),
        ("--blur in/../in", "also names this file"),
        ("--draw out --blur out", "also names this file"),
        ("--json a.csv --counts a.csv", "also names this file"),
        ("--video-option 30", "KEY=VALUE"),
        ("--json in/00.png", "also names this file"),
        ("--json in/..", "is a folder"),
        ("--draw in/00.png/out", "not a folder that can be written to"),
        ("--resume", "add --json"),
        ("--region 1,2,3", "X0,Y0,X1,Y1"),
        ("--min-confidence 50", "from 0 to 1"),
        ("--min-size 50 --max-size 20", "swap them"),
        ("--labels out", "add --labels-format"),
        ("clip.mp4 --labels out.csv", "clip.mp4 is a video"),
    ],
)
def test_a_wrong_call_gets_one_line_and_changes_nothing(run, options, message):
    before = {name: Path(name).read_bytes() for name in files(".")}
    done = run(f"detect in {options}")
    assert (done.status, done.err.count("\n")) == (2, 1)
    assert message in done.err
    assert {name: Path(name).read_bytes() for name in files(".")} == before


def test_pictures_inside_the_searched_folder_are_not_searched_next_time(run):
    first, second = (run("detect . --draw out --crops crops --json -") for _ in range(2))
    assert (second.status, second.out) == (0, first.out)
    assert run("detect out --draw out").status == 2


@pytest.mark.parametrize("labels", ["out.json", "out.csv", "in --labels-format yolo"])
def test_written_labels_read_back(run, labels):
    assert run(f"detect in --labels {labels}").status == 0
    boxes = [image.boxes[0] for image in read_dataset(labels.split()[0]).images]
    assert np.allclose(boxes, [[x, 10, x + 8, 18] for x in range(4)], atol=1e-3)


def test_a_drawn_video_has_the_chosen_frames_at_their_times(run):
    write_video(Path("clip.mkv"), [0, 50, 300, 350, 1000], size=(63, 47))
    done = run("detect clip.mkv --every 2 --draw out --crops crops --json -")
    lines = [json.loads(line) for line in done.out.splitlines()]
    assert [(line["frame"], line["time"], line["width"]) for line in lines] == [
        (0, 0, 63),
        (2, 0.3, 63),
        (4, 1, 63),
    ]
    assert [frame.time for frame in Video("out/clip.mp4").frames()] == [0, 0.3, 1]
    assert files("crops")[-1] == "red/clip_f000004-0.png"


@pytest.mark.parametrize("drawing", ["", "--draw out"])
def test_resuming_from_any_point_gives_the_whole_file_and_summary(run, drawing):
    write_video(Path("in/01.mkv"), range(0, 600, 100))
    write_pages("in/01.tif", 3)
    cut = write_video(Path("in/02.mkv"), [0, 100, 200, 5000])
    cut.write_bytes(cut.read_bytes()[:-150])
    line = f"detect in in/00.png --every 2 --json log {drawing}"
    first = run(line)
    whole = Path("log").read_bytes()
    assert whole.count(b'"error"') == 1
    ends = [index + 1 for index, byte in enumerate(whole) if byte == ord("\n")]
    for length in [0, 5, ends[2] + 20, ends[3] - 1, *ends]:
        Path("log").write_bytes(whole[:length])
        again = run(f"{line} --resume")
        assert Path("log").read_bytes() == whole
        assert again.status == 1
        assert first.err.splitlines()[-1].partition(" (")[0] in again.err
        assert not drawing or len(list(Video("out/01.mp4").frames())) == 3


@pytest.mark.parametrize("content", ["my notes", '{"source": "else.png", "error": ""}\n'])
def test_a_file_from_another_job_is_not_resumed(run, content):
    Path("log").write_text(content)
    done = run("detect in --json log --resume")
    assert (done.status, Path("log").read_text()) == (2, content)
    assert "write to another file" in done.err


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize(
    ("stop", "status"), [("SIGINT", 130), ("SIGTERM", 130), ("SIGHUP", 130), ("SIGKILL", -9)]
)
def test_a_stopped_process_leaves_whole_lines_and_resumes(run, stop, status):
    write_video(Path("in/00.mkv"), range(0, 5000, 100))
    script = (
        f"import signal, sys; sys.path.insert(0, {str(Path(fakes.__file__).parent)!r});"
        "[signal.signal(each, signal.SIG_DFL) for each in (signal.SIGINT, signal.SIGHUP)];"
        "import fakes, hogdet.cli; hogdet.load = lambda _: fakes.BrightDetector(seconds=0.1);"
        "hogdet.cli.main('detect in --json log --draw out --threads 1'.split())"
    )
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE) as process:
        while process.poll() is None and not (Path("log").exists() and Path("log").read_bytes()):
            time.sleep(0.02)
        process.send_signal(getattr(signal, stop))
        assert b"Traceback" not in process.communicate()[1]
    assert process.returncode == status
    lines = [json.loads(line) for line in Path("log").read_text().splitlines()]
    assert 0 < len(lines) < 50
    assert stop == "SIGKILL" or len(lines) <= len(list(Video("out/00.mp4").frames())) < 50
    assert run("detect in --json log --resume").status == 0
    assert Path("log").read_text() == run("detect in --json -").out


@pytest.mark.parametrize("change", ["--region 0,0,9,9", "--every 2", "--min-size 5", "--model new"])
def test_resuming_with_other_settings_is_refused(run, detector, change):
    run("detect in --json log")
    before = Path("log").read_text()
    write_squares(Path("in"), 6)
    detector.fingerprint = "new" if "model" in change else "bright"
    done = run(f"detect in --json log --resume {change}")
    assert (done.status, Path("log").read_text()) == (2, before)
    assert f"another {change.split()[0]};" in done.err
    detector.fingerprint = "bright"
    assert run("detect in --json log --resume --threads 1 --min-confidence 0.5").status == 0
    assert "05.png" in Path("log").read_text()


def test_a_moved_file_is_resumed_only_if_its_results_repeat(run):
    run("detect in --json log")
    Path("same").write_text(Path("log").read_text())
    Path("other").write_text(Path("log").read_text().replace("0.9", "0.8"))
    assert [run(f"detect in --resume --json {name}").status for name in ("same", "other")] == [0, 2]


def test_counts_have_zeros_and_tell_a_failure_from_none(run, detector):
    detector.class_names = ("=red", "frame")
    Image.new("RGB", (64, 48)).save("in/01.png")
    Path("in/02.png").write_bytes(b"")
    assert run("detect in/0[012].png --counts counts.csv").status == 1
    assert table("counts.csv") == [
        ["source", "'=red", "frame (class)"],
        [str(Path("in/00.png")), "1", "0"],
        [str(Path("in/01.png")), "0", "0"],
        [str(Path("in/02.png")), "", ""],
    ]


def test_pages_and_frames_get_their_own_rows_and_pictures(run):
    write_pages("a.tif", 2)
    write_video(Path("b.mkv"), [0, 100])
    assert run("detect a.tif b.mkv --counts counts.csv --draw out").status == 0
    assert [row[:4] for row in table("counts.csv")[1:]] == [
        ["a.tif", "0", "", "1"],
        ["a.tif", "1", "", "1"],
        ["b.mkv", "0", "0.0", "1"],
        ["b.mkv", "1", "0.1", "1"],
    ]
    assert files("out") == ["a_f000000.png", "a_f000001.png", "b.mp4"]


def test_blurring_removes_the_detail_in_the_boxes_and_a_margin_and_nothing_else(run):
    pixels = np.zeros((100, 120, 3), np.uint8)
    pixels[..., 2] = np.random.default_rng(0).integers(0, 256, (100, 120))
    pixels[20:80, 20:80, 0] = 255
    Image.fromarray(pixels).save("a.png")
    assert run("detect a.png --blur out").status == 0
    blurred = np.array(Image.open("out/a.png"))
    assert blurred[8:92, 8:92, 2].std() < 0.15 * pixels[..., 2].std()
    blurred[8:92, 8:92] = pixels[8:92, 8:92]
    assert np.array_equal(blurred, pixels)


def test_finding_nothing_says_which_sizes_were_searched(run):
    Image.new("RGB", (64, 48)).save("blank.png")
    assert "from 8 pixels;" in run("detect blank.png").err
    assert "from 20 to 30 pixels;" in run("detect blank.png --min-size 20 --max-size 30").err
    assert "pixels;" not in run("detect blank.png in").err


@pytest.mark.parametrize("bad", ["x" * 300, "x" * 300 + ".mp4", "in/00.png/a", "text.mp4", "loop"])
def test_no_bad_input_stops_the_batch(run, bad):
    Path("text.mp4").write_text("no video")
    Path("loop").symlink_to("loop")
    done = run("detect --json log --counts counts.csv --draw out --crops crops", bad, "in")
    assert (done.status, len(files("out"))) == (1, 4)
    assert "4 images" in done.err and "1 input failed" in done.err


@pytest.mark.parametrize("module", ["typer", "numpy", "numba"])
def test_ctrl_c_during_an_import_is_quiet(module):
    script = (
        "import signal, sys, runpy; signal.signal(signal.SIGINT, signal.default_int_handler);"
        "sys.addaudithook(lambda event, arguments: event == 'import' and "
        f"arguments[0] == {module!r} and signal.raise_signal(signal.SIGINT));"
        "runpy.run_module('hogdet', run_name='__main__')"
    )
    done = subprocess.run([sys.executable, "-c", script, "detect", "a.jpg"], capture_output=True)
    assert (done.returncode, done.stderr.strip()) == (130, b"")


def test_a_second_model_adds_its_classes_and_counts_no_object_twice(run, monkeypatch):
    models = {"a": ("red", "green"), "b": ("spot", "green"), "c": ("red", "blue")}
    monkeypatch.setitem(vars(hogdet), "load", lambda name: BrightDetector(models[name]))
    done = run("detect in/00.png -m a -m b --model c --counts -")
    assert done.out.split() == ["source,red,green,spot,blue", "in/00.png,1,0,1,0"]
    assert "Found 2 objects (red: 1, spot: 1)" in done.err


@pytest.mark.parametrize("command", ["evaluate", "classify"])
def test_a_second_model_is_refused_where_it_cannot_be_used(run, command):
    done = run(f"{command} in -m a --model=b")
    assert (done.status, "takes one --model" in done.err) == (2, True)


def test_help_imports_nothing_heavy():
    script = "import sys, hogdet.cli; print(*sorted({'numpy', 'rich', 'PIL'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b""
