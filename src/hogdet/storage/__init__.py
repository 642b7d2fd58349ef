"""Models to and from files: ours, OpenCV's and SVMlight's."""
