"""Pixels to grids of feature vectors."""
