"""Timings beside the peers: ``python -m benchmarks [NAME...]``.

Every module here other than the harness has a function ``rows()`` that yields `harness.Row`s.
"""
