"""The findings of the Explore page."""
