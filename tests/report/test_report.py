from dataclasses import replace

import lxml.html
import numpy as np
import pytest

from hogdet.core import turned
from hogdet.core.detections import Detections
from hogdet.datasets import Dataset
from hogdet.evaluation import evaluate_crops, evaluate_detections
from hogdet.evaluation.mistakes import find_mistakes
from hogdet.report import write_report

ODD = "<script>$\\x{{1}}$猫"


def box(x, height=40):
    return [x, 0, x + 40, height]


@pytest.fixture
def evaluation():
    """One mistake of each kind."""
    truth = [box(0), box(50), box(100), box(150), box(200, 8), box(250, 95), box(300)]
    dataset = Dataset.from_arrays(
        [np.zeros((100, 500), np.uint8)], [[*truth, box(400)]], [["a"] * 7 + [ODD]]
    )
    boxes = np.array([box(0), box(1), box(50), box(118), box(350), box(400), box(150)], float)
    confidence = np.array([0.99, 0.98, 0.97, 0.96, 0.95, 0.9, 0.3])
    class_id = np.array([0, 0, 1, 0, 0, 1, 0])
    found = Detections(boxes, confidence, confidence, class_id, ("a", ODD), (500, 100))
    return evaluate_detections([found], dataset, 0.5)


def test_each_mistake_gets_its_cause(evaluation):
    mistakes = find_mistakes(evaluation, (20, 80))
    assert [(each.box[0], each.cause) for each in mistakes.false_alarms] == [
        (1, "second box"),
        (50, "wrong class"),
        (118, "loose box"),
        (350, "no label here"),
    ]
    assert {each.box[0]: each.cause for each in mistakes.misses} == {
        50: "wrong class",
        100: "loose box",
        150: "below the threshold",
        200: "too small",
        250: "too large",
        300: "not seen",
    }
    expected = {("a", "a"): 1, (ODD, ODD): 1, ("a", ODD): 1, (None, "a"): 3, ("a", None): 5}
    assert +mistakes.confusion == expected


def test_an_object_with_a_sure_box_on_it_is_not_blamed_on_its_size(evaluation):
    causes = {each.box[0]: each.cause for each in find_mistakes(evaluation, (50, 80)).misses}
    assert [causes[x] for x in (100, 300)] == ["loose box", "too small"]


def test_an_object_that_may_lie_either_way_is_sized_by_its_longer_side(evaluation):
    misses = find_mistakes(evaluation, (20, 80), either_way=True).misses
    assert [(each.cause, each.size) for each in misses if each.box[0] == 200] == [("not seen", 40)]


def test_the_page_is_self_contained_keeps_names_as_text_and_advises(evaluation, tmp_path):
    write_report(tmp_path / "page.html", evaluation, title=ODD, size_range=(20, 80))
    page = lxml.html.parse(tmp_path / "page.html").getroot()
    assert not page.xpath("//script | //link")
    assert page.findtext(".//h1") == ODD
    pictures = page.xpath("//img/@src")
    assert len(pictures) == 5 + 4 + 6
    assert all(source.startswith("data:") for source in pictures)
    advice = " ".join(page.xpath("//li/text()"))
    for words in ("down to 8 pixels", "--max-size 95", "unlabelled objects", f"“{ODD}” (1)"):
        assert words in advice


def test_no_detections_and_no_objects_still_make_a_page(evaluation, tmp_path):
    nothing = [evaluation.found[0][:0]]
    background = Dataset.from_arrays([np.zeros((100, 500), np.uint8)], [[]])
    for truth, words in ((evaluation.truth, "found 0 of\n  8"), (background, "found 0 of\n  0")):
        write_report(tmp_path / "page.html", evaluate_detections(nothing, truth, 0.5))
        assert words in (tmp_path / "page.html").read_text("utf-8")


def test_mistakes_among_turned_boxes_are_judged_by_their_turned_overlap(evaluation, tmp_path):
    true, crossed = turned.from_measures(np.array([[50.0, 50, 60, 6, 45], [50, 50, 60, 6, -45]]))
    image = replace(evaluation.truth.images[0], corners=np.array([true] * 8))
    found = evaluation.found[0][0].with_boxes(crossed[None])
    result = evaluate_detections([found], replace(evaluation.truth, images=(image,)), 0.5)
    assert [each.cause for each in find_mistakes(result, (0, 99)).false_alarms] == ["no label here"]
    write_report(tmp_path / "page.html", result)


def test_crops_have_a_page(tmp_path):
    result = evaluate_crops([0.9, 0.2], [0.1], [3, 0], np.linspace(-5, 1, 50), 1000)
    write_report(tmp_path / "page.html", result)
    assert "<td>1e-03</td><td>50.0%" in (tmp_path / "page.html").read_text("utf-8")


def test_detections_show_themselves(evaluation):
    found = evaluation.found[0]
    assert (
        repr(found[0]) == "Detections: 1 in a 500x100 image\n  0.990  'a'  [0.0, 0.0, 40.0, 40.0]"
    )
    assert ODD in lxml.html.fromstring(found._repr_html_()).xpath("//td/text()")
