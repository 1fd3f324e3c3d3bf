"""Ten ways to steer a model between code and text."""
