"""Mammographic density and texture with a convolutional sparse autoencoder (CSAE)."""
