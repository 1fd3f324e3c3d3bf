"""One file a command: parse, call a workflow, print. The console, progress and signals live only here."""
