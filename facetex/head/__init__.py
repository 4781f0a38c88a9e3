"""The morphable head model, its landmarks, and fitting it to photos."""
