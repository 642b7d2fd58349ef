"""The page in real browsers."""

import json
import random
import threading
from contextlib import ExitStack

import numpy as np
import pytest
from labelling_browsers import eventually
from labelling_fakes import SQUARES, write_picture

from hogdet.datasets import read_dataset
from hogdet.labelling import Workspace

in_both = pytest.mark.parametrize("visit", ["chromium", "firefox"], indirect=True)
HEADER = "filename,class,xmin,ymin,xmax,ymax\n"
EMPTY = (150, 150, 250, 250)


def sheets(tab, folder):
    tab.shows("#saved", "Saved")
    workspace = Workspace(folder)
    return {name: workspace.sheet(name) for name in workspace.labelled()}


def saved(tab, folder):
    """Each picture's objects. A browser rounds the pointer's place, so they are put on a grid."""
    return {
        name: sorted(tuple(5 * round(edge / 5) for edge in box.corners) for box in sheet.objects)
        for name, sheet in sheets(tab, folder).items()
    }


def test_from_one_box_to_a_model(folder, serve, visit, fits):
    tab = visit(serve(folder))
    tab.shows("#welcome", "Drag a box")
    tab.drag(*SQUARES[0])
    tab.has(suggestion=2)
    assert saved(tab, folder) == {"a.png": SQUARES[:1]}
    tab.shows("#source", "a quick guess")

    tab.page.locator("#threshold").fill("0.2")
    tab.has(suggestion=3)
    tab.use("#threshold-reset")
    tab.click(300, 60, "right")
    tab.has(suggestion=1)
    tab.press("Enter")
    tab.shows("#name", "e.png")
    assert saved(tab, folder) == {"a.png": SQUARES[:2]}

    for name in ("c.png", ".png"):
        tab.shows("#finish", "Accept 3")
        tab.press("Enter")
        tab.shows("#standing", "To do")
        tab.shows("#name", name)
    tab.shows("#score-value", "30")
    tab.shows("#source", "trained on 3 finished pictures and the unlabelled ones")
    tab.shows("#effort-text", "The last 3 pictures needed 2 corrections for 8 objects")
    assert fits.full[0].images[0].rejected.tolist() == [list(SQUARES[2])]

    tab.press("Control+z")
    tab.shows("#name", "c.png")
    tab.shows("#source", "trained on 2 finished pictures")
    assert (tab.text("#score-value"), set(saved(tab, folder))) == ("", {"a.png", "e.png"})
    tab.press("Control+Shift+z")
    assert saved(tab, folder)["c.png"] == SQUARES[:3]

    tab.drag(*EMPTY)
    tab.press("ArrowRight")
    tab.shows("#standing", "To do")
    tab.drag(*EMPTY)
    tab.press("d")
    tab.shows("#counter", "it is 50% sure of")
    with tab.page.expect_download() as download:
        tab.use("#formats [value=coco]")
    assert len(json.loads(download.value.path().read_text())["images"]) == 3
    tab.shows("#download-status", "Downloaded")
    with tab.page.expect_download() as download:
        tab.use("#download-model")
    assert download.value.suggested_filename == "photos.hogdet"


@in_both
def test_the_pointer_changes_only_what_is_meant(folder, serve, visit):
    tab = visit(serve(folder))
    tab.drag_on_screen((400, 25), (900, 300))  # From the header.
    tab.press("Control+a")
    boxes = [(150, 200, 200, 250), (160, 210, 190, 240), (150, 150, 200, 200)]
    for box in boxes:  # Each starts inside the last, or at its edge.
        tab.drag(*box)
    tab.click(175, 225)
    tab.click(175, 190)
    x, y = tab.at(175, 225)
    tab.drag_on_screen((x, y), (x + 3, y), "right")
    assert saved(tab, folder) == {"a.png": sorted(boxes)}

    tab.point(175, 225)
    tab.press("x")
    assert saved(tab, folder) == {"a.png": [boxes[2], boxes[0]]}
    tab.press("Control+z")
    tab.click(175, 225)
    tab.click(175, 225)
    tab.drag(175, 225, 185, 230)
    tab.drag(210, 255, 230, 265)
    assert saved(tab, folder) == {"a.png": [boxes[2], (160, 205, 230, 265), boxes[1]]}


def test_nothing_changes_off_screen(folder, serve, visit):
    tab = visit(serve(folder))
    tab.drag(*SQUARES[0])
    tab.has(suggestion=2)
    tab.use("#new-class")
    tab.press(*"nut", "Enter")
    tab.shows("#classes", "nut")
    tab.click(70, 70)
    tab.page.dblclick(".choose >> nth=1")
    tab.click(70, 70)
    tab.press(*"++++", "2", "x", "Shift+ArrowLeft", "Enter")
    tab.shows("#toast", "out of view")
    (sheet,) = sheets(tab, folder).values()
    assert ([box[:2] for box in sheet.objects], sheet.complete) == ([(SQUARES[0], 0)], False)
    tab.press("Enter")
    tab.shows("#finished", "1 of 5")


@in_both
def test_all_can_be_done_from_the_keyboard(folder, serve, visit):
    tab = visit(serve(folder))
    tab.press("b", "Enter", *["ArrowRight"] * 6, *["ArrowDown"] * 3, "Enter")
    tab.has(object=1, suggestion=3)
    (drawn,) = sheets(tab, folder)["a.png"].objects
    assert drawn.corners[:2] == (200, 150)
    tab.press("Shift+ArrowLeft", "Alt+Shift+ArrowDown", "Shift+e", "q")
    (changed,) = sheets(tab, folder)["a.png"].objects
    assert np.subtract(changed.corners, drawn.corners) == pytest.approx([-1, 0, -1, 1])
    assert changed.angle == 14
    tab.press("n", "x", "n", "a", "n", "i")
    tab.has(rejected=1, object=2, ignore=1, suggestion=0)
    for _ in range(12):
        tab.press("Tab")
        assert not tab.each(".thumbnail:focus", "0")


@in_both
def test_text_stays_in_its_field(folder, serve, visit):
    tab = visit(serve(folder))
    tab.use("#new-class")
    tab.press(*"nut", "Enter", "Enter", *"box", "Enter", "Enter")
    tab.shows(".choose span", "nut|box")
    for row, name in ((1, "axe"), (2, "<i id=made>")):
        tab.use(f"#classes li:nth-child({row}) .choose")
        tab.use(f"#classes li:nth-child({row}) .link")
        tab.press(*name, "Enter", "Enter")
    tab.use("#new-class")
    tab.press("k")
    composing = "new KeyboardEvent('keydown', {key: 'Enter', isComposing: true, bubbles: true})"
    tab.each("#new-class", f"node.dispatchEvent({composing})")
    tab.shows(".choose span", "axe|<i id=made>")
    assert tab.each("#new-class:focus, #made", "node.value") == ["k"]
    assert (saved(tab, folder), Workspace(folder).classes) == ({}, ["axe", "<i id=made>"])


def test_a_class_is_merged_or_deleted_and_brought_back(folder, serve, visit):
    rows = "a.png,nut,40,40,100,100\na.png,bolt,160,40,220,100\n"
    (folder / "labels.csv").write_text(HEADER + rows)
    tab = visit(serve(folder) + "#picture=a.png")
    for button, counts in (("#merge-class", "2 · 2"), ("#delete-class", "1 · 1")):
        tab.use("[aria-label='Merge or delete bolt']")
        tab.use(button)
        eventually(lambda: tab.text("#classes small"), counts)
        assert read_dataset(folder).class_names == ("nut",)
        tab.press("Control+z")
        tab.shows("#classes small", "1 · 1|1 · 1")
        tab.use(".choose")


def test_enter_waits_for_the_model_and_a_picture_can_be_reopened(folder, serve, visit, fits):
    tab = visit(serve(folder))
    fits.may_answer = threading.Event()
    tab.drag(*SQUARES[0])
    tab.press("Enter")
    tab.shows("#hint", "Looking for objects")
    fits.may_answer.set()
    tab.shows("#toast", "Check the new suggestions")
    assert sheets(tab, folder)["a.png"].complete is False
    tab.press("Enter")
    tab.shows("#name", "e.png")
    tab.page.go_back()
    tab.page.reload()
    tab.shows("#standing", "Finished")
    tab.use("#reopen")
    tab.shows("#standing", "Started")

    tab.press("ArrowRight")
    tab.has(object=0, suggestion=3)
    tab.press("c")
    tab.has(object=3, suggestion=0)
    assert saved(tab, folder)["b.png"] == SQUARES[:3]


def test_a_new_model_refreshes_only_an_untouched_picture(folder, serve, visit, fits):
    fits.trained_threshold, fits.may_train = 0.2, threading.Event()
    (folder / "labels.csv").write_text(HEADER + "".join(f"{n}.png,nut,1,2,30,40\n" for n in "abc"))
    address = serve(folder)
    begun, untouched = (visit(f"{address}#picture={name}.png") for name in "de")
    begun.has(suggestion=3)
    begun.click(300, 60, "right")
    untouched.has(suggestion=3)
    fits.may_train.set()
    untouched.has(suggestion=4)
    begun.shows("#look-again", "Use the newer model")
    begun.drag(*EMPTY)
    begun.shows("#classes small", "1 · 4")
    begun.has(suggestion=2)
    assert "quick guess" in begun.text("#source")
    begun.press("r")
    begun.has(suggestion=3)


def test_a_labelled_folder_is_reviewed_in_turn(folder, serve, visit):
    (folder / "e.png").write_text("damaged")
    rows = "".join(f"{name}.png,nut,40,40,100,100\n" for name in "abcd")
    (folder / "labels.csv").write_text(HEADER + rows)
    tab = visit(serve(folder) + "#picture=a.png")
    tab.has(object=1, suggestion=2)
    tab.press("Enter")
    tab.shows("#name", "b.png")
    assert saved(tab, folder) == {"a.png": SQUARES[:1]}
    tab.shows(".progress", "4 of 4 finished3 not checked here")
    tab.shows(".thumbnail b", "Cannot be read")
    write_picture(folder / "0.png")
    tab.shows("#finished", "4 of 5")


def test_two_tabs_that_finish_one_picture_make_one_box_each(folder, serving, visit):
    with serving(folder) as address:
        one, other = visit(address), visit(address)
    for tab, slip in ((one, 0), (other, 2)):
        for square in SQUARES[slip // 2 : 3]:
            tab.drag(*np.add(square, slip))
        tab.shows("#banner", "The server has stopped")
        tab.press("Enter")
        tab.shows("#standing", "Finished")
    with serving(folder, address):
        for tab in (one, other):
            tab.shows("#saved", "Saved")
            tab.has(object=3)
        assert len(saved(one, folder)["a.png"]) == 3


def test_changes_wait_for_their_own_folder_and_picture(folder, serving, visit):
    write_picture(folder.with_name("other") / "a.png")
    with serving(folder) as address:
        tab = visit(address)
    tab.drag(*EMPTY)
    with serving(folder.with_name("other"), address):
        tab.shows("#banner", "another folder")
        assert str(folder) in tab.text("#banner")
        assert tab.text("#saved") == "Not saved"
    tab.page.close()
    (folder / "a.png").rename(folder / "z.png")
    (folder / "b.png").rename(folder / "a.png")
    with serving(folder, address):
        tab = visit(address)
        eventually(lambda: saved(tab, folder), {"z.png": [EMPTY]})


def test_a_save_that_fails_holds_up_no_other(folder, serve, visit):
    tab = visit(serve(folder))
    Workspace(folder).saved.file_of("a.png").mkdir(parents=True)
    tab.drag(*EMPTY)
    tab.shows("#banner", "Not saved yet")
    tab.press("ArrowRight")
    tab.shows("#standing", "To do")
    tab.drag(*EMPTY)
    eventually(lambda: Workspace(folder).labelled(), ["b.png"])
    tab.use("#discard")
    tab.shows("#saved", "Saved")


def test_fingers_and_a_pen_on_a_narrow_screen(folder, serve, visit):
    tab = visit(serve(folder))
    tab.page.set_viewport_size({"width": 380, "height": 740})
    for selector in ("#name", "#hint", "#show-downloads", "#finish", "#picture"):
        eventually(lambda s=selector: 0 <= (p := tab.place_of(s))["left"] < p["right"] - 30 < 351)
        assert tab.place_of(selector)["bottom"] <= 740
    screen = tab.page.context.new_cdp_session(tab.page)

    def touch(*steps):
        steps = [[tab.at(*point) for point in step] for step in steps]
        kinds = ["Start", *["Move"] * (len(steps) - 1), "End"]
        for kind, step in zip(kinds, [*steps, []], strict=True):
            fingers = [{"id": number, "x": x, "y": y} for number, (x, y) in enumerate(step)]
            screen.send(
                "Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": fingers}
            )

    touch([(150, 150)], [(250, 250)])
    for kind, point in (("Pressed", (260, 150)), ("Moved", (300, 200)), ("Released", (300, 200))):
        x, y = tab.at(*point)
        pen = {"pointerType": "pen", "button": "left", "x": x, "y": y}
        screen.send("Input.dispatchMouseEvent", {"type": f"mouse{kind}", **pen})
    touch([(200, 200)])
    tab.use("#box-remove")
    width = tab.place_of("#picture")["width"]
    touch([(180, 130)], [(160, 110)], [(160, 110), (230, 170)], [(120, 80), (280, 220)])
    assert tab.place_of("#picture")["width"] > 1.5 * width
    assert saved(tab, folder) == {"a.png": [(260, 150, 300, 200)]}


def test_a_box_is_turned_by_its_handle_and_resized_along_its_sides(folder, serve, visit):
    tab = visit(serve(folder))
    tab.drag(150, 180, 250, 220)
    tab.click(200, 200)
    handle = tab.place_of(".handle:last-of-type")
    tab.drag_on_screen((handle["x"] + 4, handle["y"] + 4), tab.at(280, 200))
    tab.drag(200, 250, 200, 270)
    tab.shows("#saved", "Saved")
    (corners,) = read_dataset(folder).images[0].corners
    assert corners.round().tolist() == [[220, 150], [220, 270], [180, 270], [180, 150]]


def test_names_stay_text_and_a_long_list_is_drawn_in_part(folder, serve, visit):
    name = "<b id=made>&é #%20.png"
    write_picture(folder / name)
    for number in range(500):
        (folder / f"z{number}.png").hardlink_to(folder / name)
    tab = visit(serve(folder))
    tab.drag(*SQUARES[0])
    assert list(saved(tab, folder)) == [name]
    assert not tab.each("#made", "0")
    assert len(tab.each(".thumbnail", "0")) < 20
    tab.page.reload()
    tab.shows("#name", name)


def test_lines_and_zones_become_a_command(folder, serve, visit):
    tab = visit(serve(folder))
    tab.use("#mode-count")
    tab.press("z")
    tab.drag(150, 100, 300, 100)
    tab.shows("#toast", "must enclose an area")
    for corner in ((10, 10), (100, 10), (100, 90), (10, 10)):
        tab.click(*corner)
    zone = "--zone zone1=10,10,100,10,100,90"
    tab.shows("#command", f"hogdet detect {folder} {zone}")
    tab.press("l")
    tab.drag(200, 10, 200, 290)
    tab.drag(200, 290, 200, 10)
    tab.shows("#toast", "two ends")
    tab.drag(200, 290, 220, 280)
    tab.page.get_by_label("Name", exact=True).last.fill("door")
    tab.press("Enter")
    command = f"hogdet track {folder} {zone} --line door=200,10,220,280"
    tab.shows("#command", command)
    tab.use("#copy")
    eventually(lambda: tab.page.evaluate("navigator.clipboard.readText()"), command)


@pytest.mark.parametrize(("visit", "seed"), [("chromium", 0), ("firefox", 1)], indirect=["visit"])
def test_a_random_run_saves_what_a_plain_model_says(folder, serving, visit, fits, seed):
    """Pictures go by the letter that they began with, and boxes by their place in a row.

    While the server is down, each tab keeps to its own places, so the order of arrival is moot.
    """
    fits.trained_threshold = fits.quick_threshold = 1.0
    chance, server = random.Random(seed), ExitStack()
    places = [(x, 120, x + 50, 170) for x in range(20, 360, 90)]
    names = {letter: f"{letter}.png" for letter in "abc"}
    model = {letter: set() for letter in names}
    finished, undoable = set(), [[], []]
    address, is_up = server.enter_context(serving(folder)), True
    tabs, showing = [visit(address + "#picture=a.png") for _ in range(2)], ["a", "a"]

    def show(own, letter):
        showing[own] = letter
        tabs[own].page.evaluate(f"location.hash = 'picture={names[letter]}'")
        tabs[own].shows("#name", names[letter])
        tabs[own].settle()

    def check():
        for own, tab in enumerate(tabs):
            tab.shows("#saved", "Saved")
            eventually(lambda tab=tab: tab.text("#banner"), "")
            show(own, showing[own])
        for own, tab in enumerate(tabs):
            tab.has(object=len(model[showing[own]]))
        wanted = {names[k]: sorted(boxes) for k, boxes in model.items() if boxes or k in finished}
        assert saved(tabs[0], folder) == wanted
        done = {name for name, sheet in sheets(tabs[0], folder).items() if sheet.complete}
        assert done == {names[letter] for letter in finished}

    with server:
        for _ in range(30):
            own = chance.randrange(2)
            tab, letter, place = tabs[own], showing[own], chance.choice(places[own::2])
            tab.page.bring_to_front()
            actions = ["box", "box", "box", "undo", "server"]
            action = chance.choice(actions + ["go", "reload", "finish", "new tab"] * is_up)
            if action == "box":
                if place in model[letter]:
                    tab.click(place[0] + 25, 145, "right")
                else:
                    tab.drag(*place)
                model[letter] ^= {place}
                undoable[own].append((letter, place))
            elif action == "undo" and undoable[own] and undoable[own][-1][0] == letter:
                tab.press("Control+z")
                model[letter] ^= {undoable[own].pop()[1]}
            elif action == "finish":
                eventually(lambda t=tab: t.text("#standing") == "Finished", letter in finished)
                tab.press("o" if letter in finished else "Enter")
                if letter not in finished:
                    eventually(lambda t=tab, n=names[letter]: t.text("#name") != n)
                finished ^= {letter}
                undoable[own].clear()
            elif action == "go":
                show(own, chance.choice("abc"))
            elif action in ("reload", "new tab"):
                if action == "reload":
                    tab.page.reload()
                else:
                    tab.page.close()
                    tabs[own] = visit(address)
                tabs[own].settle()
                undoable[own].clear()
            elif action == "server" and is_up:
                server.close()
                is_up = False
            elif action == "server":
                one, other = chance.sample("abc", 2)  # They swap names.
                (folder / names[one]).rename(folder / "spare")
                (folder / names[other]).rename(folder / names[one])
                (folder / "spare").rename(folder / names[other])
                names[one], names[other] = names[other], names[one]
                is_up = bool(server.enter_context(serving(folder, address)))
            if is_up:
                check()
        if not is_up:
            server.enter_context(serving(folder, address))
        check()
