"""Finds objects with a model: pyramid, scan, refine, verify, suppress."""
