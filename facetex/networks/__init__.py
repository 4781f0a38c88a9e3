"""The networks that look at a photo: the face detector and the landmarker."""
