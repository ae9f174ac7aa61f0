"""The paper's figures: the latent grid and the t-SNE map."""
