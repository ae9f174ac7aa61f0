"""The texture score: case or control, pooled over the breast."""
