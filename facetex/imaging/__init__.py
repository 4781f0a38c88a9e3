"""Cameras, the rasteriser, image formation and lighting. Knows nothing of faces."""
