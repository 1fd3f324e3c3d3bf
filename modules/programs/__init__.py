"""Finding code in a reply, and checking it without a model."""
