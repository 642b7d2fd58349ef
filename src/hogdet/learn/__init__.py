"""Learners: vectors and targets in, weights out. They know nothing of images."""
