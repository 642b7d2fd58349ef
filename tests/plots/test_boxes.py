import numpy as np

from hogdet.datasets import Dataset
from hogdet.plots.boxes import class_colour, draw_boxes, draw_labels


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
