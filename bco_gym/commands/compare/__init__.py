"""`compare`: rank learners by their worst case over a grid of problems."""
