"""Tissue segmentation and percent mammographic density (PMD)."""
