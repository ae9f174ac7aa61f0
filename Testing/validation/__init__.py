"""Long runs on real data: validation, and the making of the bundled models and samples."""
