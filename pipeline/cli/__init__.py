"""One file a command. Hydra stops here."""
