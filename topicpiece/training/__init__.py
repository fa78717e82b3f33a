"""Training the neural models with Lightning."""
