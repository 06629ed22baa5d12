"""Read a file, type its columns, and prepare it."""
