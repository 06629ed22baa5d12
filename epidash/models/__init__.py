"""From a Dataset and a ModelSpec to a FittedModel, and what follows from its coefficients."""
