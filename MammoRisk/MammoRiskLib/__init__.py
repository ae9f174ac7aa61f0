"""The parts of MammoRisk that run inside Slicer."""
