"""The statistics behind summaries, races and reports. Nothing here reads a file or calls a model."""
