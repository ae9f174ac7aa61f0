"""The method of Petersen et al.: sparse autoencoders, and the network built from them."""
