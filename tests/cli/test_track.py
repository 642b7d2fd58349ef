import codecs
import csv
import json
from fractions import Fraction
from pathlib import Path

import pytest
from fakes import broadcast, write_video
from scenes import scene_with

from hogdet.media.video import Video
from hogdet.media.video_writer import VideoWriter
from hogdet.tracking import tables
from hogdet.tracking.footage import Footage

PLACES = "--line =door=150,0,150,240 --zone 100,0,200,0,200,240,100,240"
FILES = "--mot m.txt --events e.csv --counts c.csv --json j.jsonl"


@pytest.fixture(scope="module")
def clip(kites, tmp_path_factory):
    """A command's start, for a video in which a kite goes right."""
    folder = tmp_path_factory.mktemp("clip")
    kites.save(folder / "kites.hogdet")
    with VideoWriter(folder / "clip.mp4", Fraction(10)) as video:
        for frame in range(20):
            video.write(scene_with([[30 + 12 * frame, 90, 74 + 12 * frame, 145]]), frame / 10)
    return f"track -m {folder}/kites.hogdet {folder}/clip.mp4"


def rows(name):
    return list(csv.DictReader(Path(name).read_text().splitlines()))


def test_every_output_tells_the_same_story_and_can_be_written_again(run, clip):
    for _ in range(2):
        done = run(f"{clip} {PLACES} {FILES} --draw out")
        assert done.status == 0
    assert "=door: 0 left, 1 right" in done.out and "zone1: 1 entered, 0 still inside" in done.out
    assert [(row["kind"], row["name"]) for row in rows("e.csv")] == [
        ("enter", "zone1"),
        ("cross", "'=door"),
        ("exit", "zone1"),
    ]
    assert float(rows("e.csv")[2]["duration"]) == pytest.approx(0.75, abs=0.11)
    assert [row["'=door right kite"] for row in rows("c.csv")][::19] == ["0", "1"]
    lines = [json.loads(line) for line in Path("j.jsonl").read_text().splitlines()]
    assert [[each["track_id"] for each in line["detections"]] for line in lines] == [[1]] * 20
    assert [frame.time for frame in Video("out/clip.mp4").frames()] == [i / 10 for i in range(20)]

    Path("gt.txt").write_text("".join(f"{i + 1},5,{31 + 12 * i},91,44,55,1\n" for i in range(20)))
    for _ in range(2):
        assert "MOTA 100.0, IDF1 100.0" in run("evaluate gt.txt --tracks m.txt --json f.json").out
    assert run(f"{clip} --mot gt.txt").status == 2


def test_events_are_printed_and_standard_output_holds_only_what_was_asked(run, clip):
    assert "kite 1 crossed =door, going right" in run(f"{clip} {PLACES}").out
    done = run(f"{clip} --mot - --line 900,0,900,9")
    assert len(done.out.splitlines()) == 20 and "outside the picture" in done.err


def test_a_bad_source_costs_no_earlier_output(run, clip):
    run(f"{clip} {FILES}")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    done = run(f"{clip.replace('clip.mp4', 'typo.png')} {FILES}")
    assert done.status == 1 and "typo.png" in done.err
    assert before == {path: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize("live", [False, True])
def test_ctrl_c_keeps_a_cameras_results_and_leaves_no_stump_of_a_files(
    run, clip, monkeypatch, live
):
    prepare, count_rows, sizes = Footage.__init__, tables.count_rows, []

    def as_camera(footage, *arguments):
        prepare(footage, *arguments)
        footage.live, footage.repeatable = live, not live

    def interrupted(result):
        if result.frame == 3:
            sizes.append(len(rows("c.csv")) if live else Path("c.csv").exists())
            raise KeyboardInterrupt
        return count_rows(result)

    monkeypatch.setattr(Footage, "__init__", as_camera)
    monkeypatch.setattr(tables, "count_rows", interrupted)
    assert run(f"{clip} --counts c.csv --delay 1").status == 130
    assert sizes == [3 * live]
    assert rows("c.csv")[-1]["frame"] == "13" if live else not Path("c.csv").exists()
    monkeypatch.setattr(tables, "count_rows", count_rows)
    assert run(f"{clip} --counts c.csv --every 10").status == 0


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("--line 1,2,3", "pairs of numbers"),
        ("--line a,b,c,d", "numbers with commas"),
        ("--zone 1,2,3,4", "three or more corners"),
        ("--line a=1,2,3,4 --line a=5,6,7,8", "two lines are named"),
        ("--json - --mot -", "only one output"),
        ("--events a.csv --counts a.csv", "also names this file"),
        ("rtsp://127.0.0.1:1/a", "one camera or stream at a time"),
    ],
)
def test_wrong_calls(run, clip, more, message):
    done = run(f"{clip} {more}")
    assert done.status == 2 and message in done.err


@pytest.mark.parametrize("command", ["detect", "track"])
def test_a_camera_s_password_reaches_no_output(run, monkeypatch, tmp_path, command):
    monkeypatch.setattr("hogdet.media.video.SECONDS_AFTER_AN_END", 0.0)
    with broadcast(write_video(tmp_path / "a.ts", range(0, 900, 100), codec="h264"), 1) as url:
        secret = url.replace("://", "://me:swordfish@") + "?password=swordfish"
        runs = [run(f"{command} {secret} --json {name}.jsonl --draw {name}") for name in "ab"]
    assert [each.status for each in runs] == [0, 1]  # The second finds the camera gone.
    written = [path.read_text() for path in Path().glob("*.jsonl")]
    assert url in written[0] and url in runs[1].err and list(Path("a").glob("*.mp4"))
    assert "swordfish" not in repr([runs, written, list(Path().rglob("*"))])


def test_several_models_and_several_files_give_one_summary(run, clip):
    video = clip.split()[-1]
    done = run(f"{clip} {video} -m pedestrian --line tür=150,0,150,240 --events e.csv")
    assert "in 40 frames" in done.out and "  kite: 0 left, 2 right" in done.out
    assert Path("e.csv").read_bytes().startswith(codecs.BOM_UTF8)
