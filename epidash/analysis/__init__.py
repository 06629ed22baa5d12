"""Analyses take a Dataset or a FittedModel and return data. They never draw."""
