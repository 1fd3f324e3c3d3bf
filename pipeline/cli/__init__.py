"""The command line. Only this package uses the console, shows progress and sets up signals for a command.

Each command is a module of its name, with `add_arguments(parser)`, and `execute(arguments)`, which calls a workflow,
prints, and returns the exit status. The module's docstring is the text of its `--help`. Imports that take long are
made inside `execute`, so that help and mistakes in the arguments are shown at once.
"""
