import asyncio
import json
import shlex
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from io import BytesIO
from urllib.parse import urlsplit

import av
import numpy as np
import pytest
from fakes import write_video
from labelling_fakes import SQUARES, write_picture
from PIL import ExifTags, Image

from hogdet import HogdetError
from hogdet.datasets import read_dataset
from hogdet.labelling.guard import Guard
from hogdet.labelling.project import Project
from hogdet.labelling.server import Server

BOX = {"corners": SQUARES[0], "class_id": 0, "kind": "object"}


def write_clip(path, frames):
    with av.open(path, "w") as container:
        height, width = frames[0].shape[:2]
        stream = container.add_stream("ffv1", 10, width=width, height=height)
        for pixels in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, format="rgb24")))
        container.mux(stream.encode(None))
    return path


class Client:
    def __init__(self, address):
        self.host, self.query = urlsplit(address).netloc, urlsplit(address).query
        self.run = json.loads(self.send("/api/start").data)["run"]
        self.wait_for(lambda state: state["learner"])

    def send(self, path, fields=None, headers=None):
        connection = HTTPConnection(self.host)
        method, body = ("GET", None) if fields is None else ("POST", json.dumps(fields))
        connection.request(method, f"{path}?{self.query}", body, headers or {})
        response = connection.getresponse()
        response.data = response.read()
        connection.close()
        return response

    def ask(self, request, headers=None, **fields):
        return self.send(f"/api/{self.run}/{request}", fields, headers)

    def wait_for(self, condition):
        for _ in range(3000):
            if condition(state := json.loads(self.ask("state", since=0).data)):
                return state
            time.sleep(0.01)
        raise TimeoutError


def test_other_hosts_origins_and_paths_are_refused(folder, serve):
    write_picture(folder.parent / "private.png")
    client = Client(serve(folder))
    assert client.host.startswith("127.0.0.1:")
    for headers in (
        {"Host": "example.com"},
        {"Host": "localhost.example.com"},
        {"Origin": "https://example.com"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
    ):
        assert client.ask("edit", headers, name="a.png", boxes={"x": BOX}).status == 403
        assert client.send("/api/start", headers=headers).status == 403
    for name in ("../private.png", str(folder.parent / "private.png")):
        assert b"not one of the folder's" in client.ask("picture", name=name, small=False).data
        assert client.ask("edit", name=name, boxes={"x": BOX}).status == 400
    for path in ("/../api.py", "/%2e%2e/api.py", "/a.png"):
        assert client.send(path).status == 404
    assert client.ask("_summary").status == 404
    assert "default-src 'self'" in client.send("/").headers["Content-Security-Policy"]
    assert not (folder / "hogdet-labels" / "boxes").exists()


def test_a_bad_box_is_refused_and_loses_nothing(folder, serve):
    client = Client(serve(folder))
    assert client.ask("edit", name="a.png", boxes={"x": BOX}).status == 200
    for fault in (
        {"corners": [5, 5, 5, 9]},
        {"corners": [0, 0, float("inf"), 9]},
        {"corners": None},
        {"class_id": 1},
        {"kind": "suggestion"},
    ):
        assert client.ask("edit", name="a.png", boxes={"x": BOX | fault}).status == 400
    assert read_dataset(folder).images[0].boxes.tolist() == [list(SQUARES[0])]


def test_a_turned_photo_is_shown_upright(folder, serve):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.new("RGB", (600, 300)).save(folder / "turned.jpg", exif=exif)
    client = Client(serve(folder))
    for small, size in ((False, (300, 600)), (True, (128, 256))):
        sent = client.ask("picture", name="turned.jpg", small=small).data
        assert Image.open(BytesIO(sent)).size == size


def test_the_token_is_needed_and_is_the_folders_own(folder, serving, serve):
    with serving(folder) as address:
        client = Client(address)
        for query in ("", "token=", "token=%C3%A9", client.query[:-1]):
            client.query = query
            answers = client.send("/"), client.send("/api/start"), client.ask("state", since=0)
            assert [answer.status for answer in answers] == [403] * 3
    write_picture(folder.with_name("other") / "a.png")
    again, other = (urlsplit(serve(each)).query for each in (folder, folder.with_name("other")))
    assert urlsplit(address).query == again != other


def test_the_browsers_address_works_once():
    answers = []

    async def ask(guard):
        async def send(message):
            answers.append(
                (message.get("status"), dict(message.get("headers", [])).get(b"location"))
            )

        headers = [(b"host", b"localhost")]
        scope = {"type": "http", "path": "/", "query_string": b"token=once", "headers": headers}
        for _ in range(2):
            await guard(scope, None, send)

    with ThreadPoolExecutor(1) as pool:  # Playwright may have a loop running in this thread.
        pool.submit(asyncio.run, ask(Guard(None, "lasting", "once"))).result()
    assert answers[::2] == [(307, b"/?token=lasting"), (403, None)]


def test_one_server_has_a_folder_at_a_time(folder, serving):
    with serving(folder), pytest.raises(HogdetError, match="has this folder open"):
        Project(folder)
    Project(folder).close()
    assert not (folder / "hogdet-labels").exists()


def test_a_video_gives_its_frames_and_a_command(tmp_path, serve):
    video = write_video(tmp_path / "my clip.mkv", range(0, 500, 100))
    client = Client(serve(video))
    client.wait_for(lambda state: len(state["pictures"]) == 5)
    client.ask("edit", name="000003.jpg", boxes={"x": BOX | {"corners": [3, 10, 11, 18]}})
    assert [image.name for image in read_dataset(f"{video}-frames").images] == ["000003.jpg"]

    client.ask("edit_shapes", shapes={"x": {"name": "$back door", "points": [[1, 2], [3, 4]]}})
    assert (
        client.ask("edit_shapes", shapes={"y": {"name": "a", "points": [[1, 2]] * 2}}).status == 400
    )
    words = shlex.split(client.wait_for(bool)["command"])
    assert words == ["hogdet", "track", str(video), "--line", "$back door=1,2,3,4"]


@pytest.mark.parametrize("has_record", [True, False])
def test_another_video_of_the_same_name_gets_frames_of_its_own(tmp_path, serving, has_record):
    video, frames = tmp_path / "clip.mkv", tmp_path / "clip.mkv-frames"
    for shade, count, labelled in ((0, 4, 0), (0, 4, 1), (100, 2, 0)):
        if not labelled:
            write_clip(video, [np.full((48, 64, 3), shade, np.uint8)] * count)
        with serving(video) as address:
            client = Client(address)
            state = client.wait_for(lambda state, count=count: state["count"] == count)
            assert sum(bool(picture["counts"]) for picture in state["pictures"]) == labelled
            client.ask("edit", name="000000.jpg", boxes={"x": BOX})
        if not has_record:
            (frames / ".video").unlink()
    assert "clip.mkv-frames-earlier-1" in state["notices"][0]
    assert len(read_dataset(f"{frames}-earlier-1").images) == 1


def test_boxes_that_are_copied_to_a_later_frame_follow_their_objects(tmp_path, serve):
    texture = np.kron(np.random.default_rng(0).integers(100, 255, (5, 5, 3)), np.ones((4, 4, 1)))
    pixels = np.zeros((2, 120, 160, 3), np.uint8)
    pixels[0, 30:50, 40:60] = pixels[1, 42:62, 66:86] = pixels[:, 90:110, 10:30] = texture
    client = Client(serve(write_clip(tmp_path / "clip.mkv", pixels)))
    client.wait_for(lambda state: state["count"] == 2)
    boxes = {"x": BOX | {"corners": [40, 30, 60, 50]}, "y": BOX | {"corners": [10, 90, 30, 110]}}
    client.ask("edit", name="000000.jpg", boxes=boxes)
    copied = json.loads(client.ask("copy", name="000001.jpg").data)["boxes"].values()
    expected = np.array([[66, 42, 86, 62], [10, 90, 30, 110]])
    assert np.array([box["corners"] for box in copied]) == pytest.approx(expected, abs=1)


def test_what_cannot_be_opened_says_why(tmp_path, folder, serve):
    (tmp_path / "empty").mkdir()
    (tmp_path / "bad.mp4").write_text("no video")
    for name, message in (("empty", "no pictures"), ("gone", "give a folder"), ("bad.mp4", "open")):
        with pytest.raises(HogdetError, match=message):
            Project(tmp_path / name)
    write_picture(tmp_path / "other" / "a.png")
    with pytest.raises(HogdetError, match="may be in use"):
        Server(Project(tmp_path / "other"), urlsplit(serve(folder)).port)
