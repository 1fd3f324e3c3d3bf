"""Per-Instance Program Synthesis."""
