"""Run folders: their journals and summaries, written and read back."""
