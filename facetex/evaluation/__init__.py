"""Measure the methods: protocol, metrics, baselines and experiments."""
