"""Manifold learning on brain MRI with a variational autoencoder (VAE)."""
