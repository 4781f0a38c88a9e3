"""Training the restorer network."""
