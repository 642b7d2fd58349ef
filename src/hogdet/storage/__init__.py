"""Models to and from files: our own, OpenCV's and SVMlight's."""
