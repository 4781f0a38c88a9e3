"""From a photo to a `Fit`: choosing the face, its landmarks, registration and fit files."""
