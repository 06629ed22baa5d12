"""Numbers, tables, sentences and charts, formatted once for the screen and every export."""
