import numpy as np

from hogdet import Detections
from hogdet.datasets import Dataset
from hogdet.plots.boxes import class_colour, draw_boxes, draw_detections, draw_labels, tag_of


def test_an_outline_lies_just_inside_its_box_and_the_input_is_untouched():
    pixels = np.zeros((40, 60, 3), np.uint8)
    drawn = draw_boxes(pixels, np.array([[10.0, 5, 30, 25]]), [""], [(255, 0, 0)])
    assert drawn.getbbox() == (10, 5, 30, 25)
    assert drawn.getpixel((20, 15)) == (0, 0, 0)
    assert not pixels.any()


def test_labels_are_in_colour_on_a_grey_image_and_ignore_regions_are_grey():
    boxes = [[5, 20, 30, 50], [60, 20, 90, 50]]
    dataset = Dataset.from_arrays([np.zeros((60, 99), np.uint8)], [boxes], ignore=[[False, True]])
    drawn = draw_labels(dataset.images[0], dataset.class_names)
    assert drawn.getpixel((5, 40)) == class_colour(0)
    assert drawn.getpixel((60, 40)) == (190, 190, 190)


def test_tags_give_way_to_thin_outlines_only_where_they_would_hide_objects():
    def share_painted(step):
        corners = np.mgrid[40:300:step, 40:300:step].reshape(2, -1).T.astype(float)
        sure, ids = np.ones(len(corners)), np.zeros(len(corners), int)
        found = Detections(np.hstack([corners, corners + 20]), sure, sure, ids, ("a",), (400, 400))
        painted = np.array(draw_detections(np.zeros((400, 400), np.uint8), found)).any(axis=2)
        return painted[41:59, 41:59].mean(), painted[25:40, 40:60].mean()

    assert share_painted(22) == (0, 0)
    assert share_painted(100)[1] > 0.9


def test_letters_beyond_ascii_are_not_all_drawn_as_one_empty_box():
    """It needs a system font. Chromium, which other tests need, brings DejaVu."""
    assert len({tag_of(letter, (255, 255, 255), 20).tobytes() for letter in "üéжλ"}) == 4


def test_a_turned_box_is_drawn_turned():
    corners = np.array([[(30.0, 5), (55, 30), (30, 55), (5, 30)]])
    drawn = draw_boxes(np.zeros((60, 60), np.uint8), corners, [""], [(255, 0, 0)])
    assert (drawn.getpixel((42, 17)), drawn.getpixel((5, 5))) == ((255, 0, 0), (0, 0, 0))
