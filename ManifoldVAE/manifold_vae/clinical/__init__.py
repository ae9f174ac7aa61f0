"""Joining clinical tables to images. Needs no torch, so Slicer uses it too."""
