"""The first screen, and the jobs that it offers."""
