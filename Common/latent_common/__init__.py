"""What the brain and mammogram engines share. Runs anywhere; never imports Slicer."""

VERSION = "0.1.0"
