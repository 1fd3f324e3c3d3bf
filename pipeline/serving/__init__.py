"""Strategies behind an OpenAI-style chat endpoint."""
