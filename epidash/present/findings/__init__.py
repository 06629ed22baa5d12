"""Topics, one module to a subject: each turns an analysis into a Finding."""
