"""Notebooks without a browser: one run, a sweep over a grid, or a sweep on a cluster."""

from facetex.batch.sweep import Outcome, run_notebooks

__all__ = ["Outcome", "run_notebooks"]
