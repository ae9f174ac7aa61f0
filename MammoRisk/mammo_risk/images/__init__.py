"""Mammograms in, label maps and pictures out."""
