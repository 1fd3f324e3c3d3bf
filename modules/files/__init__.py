"""The data files that come with a question: reading them, and showing them to a model."""
