"""The experiment around a strategy. Its interface is the command line and the files that it writes."""
