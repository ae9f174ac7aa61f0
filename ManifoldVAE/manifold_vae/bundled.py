"""Where the bundled models are, and the kind of model file. Light enough for a panel to import."""

from pathlib import Path

MODEL_KIND = "brain VAE"
DEMONSTRATION_MODELS = {
    latent: Path(__file__).parent / "models" / f"demonstration-{latent}.safetensors"
    for latent in (2, 120)
}
RECIPE_NAMES = ("default", "paper")
DEFAULT_LATENT = 120
