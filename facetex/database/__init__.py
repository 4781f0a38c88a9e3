"""The patch database: example textures, their overlap terms, and the file."""
