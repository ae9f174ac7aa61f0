"""From files and volumes to normalised slices. Needs no torch, so Slicer uses it too."""
