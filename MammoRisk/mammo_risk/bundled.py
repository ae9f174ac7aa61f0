"""Where the bundled models are, and the kinds of model file. Light enough for a panel to import."""

from pathlib import Path

DENSITY_KIND = "mammogram density"
TEXTURE_KIND = "mammogram texture"
DENSITY_MODEL = Path(__file__).parent / "models" / "density.safetensors"
TEXTURE_MODEL = Path(__file__).parent / "models" / "texture.safetensors"
RECIPE_NAMES = ("default", "paper")
