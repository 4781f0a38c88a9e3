"""The panels of each notebook, one module a notebook."""
