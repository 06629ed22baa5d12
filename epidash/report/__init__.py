"""The briefing as neutral blocks, and the formats that it is written in."""
