"""What can be asked of a mapped cohort: morphs, new scans, predictions and other methods."""
