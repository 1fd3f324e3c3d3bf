"""The code on the far side of the sandbox. It runs in a bare interpreter and imports nothing else of thinkrun."""
