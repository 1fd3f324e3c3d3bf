"""The kinds of gold answer, one to a file. Each knows which answers mean the same as its own."""
