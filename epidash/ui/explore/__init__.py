"""The controls of the Explore page. Each view draws its own and returns its topic."""
