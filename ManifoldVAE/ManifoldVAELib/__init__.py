"""The parts of ManifoldVAE that run inside Slicer."""
