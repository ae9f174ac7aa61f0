"""What both modules use inside Slicer. Never imports torch or scikit-learn."""
