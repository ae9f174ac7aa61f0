"""Giving back the fine detail that a scan at 2 mm loses when it is resampled."""

import numpy as np

# The least that the template's own scans have.
_USUAL_DETAIL = 0.78
_AMOUNTS = (0.0, 0.15, 0.3, 0.45, 0.6)


def sharpened(pixels: np.ndarray, in_brain: np.ndarray) -> np.ndarray:
    """The weakest unsharp mask that gives the brain its usual share of fine detail."""
    from scipy import ndimage

    def blurred(image: np.ndarray, sigma: float) -> np.ndarray:
        return ndimage.gaussian_filter(image, sigma, axes=(-2, -1))

    inside, detail = ndimage.binary_erosion(in_brain, iterations=3), pixels - blurred(pixels, 0.8)
    if not inside.any():
        return pixels
    for amount in _AMOUNTS:
        image = pixels + amount * detail
        smooth = blurred(image, 0.8)
        fine, coarse = (image - smooth)[inside], (smooth - blurred(image, 2))[inside]
        if fine.std() >= _USUAL_DETAIL * coarse.std():
            break
    return image.clip(0)
