"""Generated puzzles with many valid answers. Each file has a generator, a reader of plans, and an exact checker."""
