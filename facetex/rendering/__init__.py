"""A texture into a picture, a UV map or a 3D file."""
