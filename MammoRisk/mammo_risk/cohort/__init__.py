"""Scoring many files: the processes, what is kept of each image, and the summaries."""
