"""Outbreaks: scenarios, simulation, fits to counts, growth and Rt."""
