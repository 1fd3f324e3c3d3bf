"""Run folders: their journals and other files, written and read back."""
