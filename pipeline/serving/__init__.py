"""An OpenAI-style chat endpoint, at which each strategy answers as if it were a model."""
