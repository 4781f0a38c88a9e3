"""The networks that look at a photo: the face detector, the landmarker, and facetex's own."""
