"""The variational autoencoder of Park: network, objective and training."""
