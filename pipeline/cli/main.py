"""The `thinkrun` command. Each subcommand is imported only when it is chosen, so that help is instant."""

import argparse
import atexit
import gc
import importlib
import io
import signal
import sys
from collections.abc import Sequence

from ..errors import Halt, InputError, cannot_use
from ..text import version
from .console import BAD_INPUT, INCOMPLETE, complain

_COMMANDS = {
    "run": "run a strategy on a dataset, or with -m a sweep of them",
    "preview": "show the first problems as the model will see them, with their gold answers; makes no call",
    "quote": "pilot a run or sweep, and estimate its cost, its time and what it can detect",
    "report": "give the verdict on finished runs, with tables, plots and a web page",
    "cascade": "find a rule that asks cheap cells first, and does as well as the best at a lower cost",
    "compare": "tell whether a new run is worse than a baseline, with an exit status for CI",
    "import": "store the logs of Inspect or lm-evaluation-harness, or a table of answers, as runs",
    "solve": "answer one question, showing each stage",
    "serve": "offer strategies, or stored runs, as an OpenAI-style chat endpoint",
    "regrade": "score stored answers with another grader, or with a model as judge",
    "prompts": "write a strategy's wording as a file to edit and pass back",
    "optimize": "tune a strategy's prompts on the calibration split, and judge them on the test split",
    "calibrate": "fit the switch of pips on the calibration split, and judge it on the test split",
    "batches": "show the batches in flight, or cancel them",
    "runs": "list the stored runs",
    "show": "print a run's figures and a command that repeats it, or every step of one instance",
    "forget": "remove a run, and on request its cached replies",
    "list": "show the models, datasets, strategies and experiments to choose from",
    "ui": "open the runs in the MLflow UI",
}
_EXAMPLE = "thinkrun run -m model=gpt-6-luna dataset=math500 strategy=cot,pot,iipc max_cost=5"

_ALLOCATIONS_PER_COLLECTION = 50_000
_THREAD_SWITCH_SECONDS = 0.001


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs the subcommand that the first argument names, and returns the exit status."""
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    name = _main_parser().parse_args(arguments[:1] or ["--help"]).command
    _tune_interpreter()
    command = importlib.import_module(f"{__package__}.{name}")
    parser = argparse.ArgumentParser(prog=f"thinkrun {name}", description=command.__doc__)
    command.add_arguments(parser)

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    _treat_stop_signals_as_ctrl_c()
    try:
        parsed, unknown = parser.parse_known_intermixed_args(arguments[1:])
        if unknown:
            option = unknown[0].partition("=")[0]
            raise InputError(f"There is no option {option}. Write keys as limit=100, or see `thinkrun {name} --help`.")
        return int(command.execute(parsed))
    except InputError as error:
        complain(str(error))
        return BAD_INPUT
    except Halt as error:
        complain(str(error))
        return INCOMPLETE
    except OSError as error:
        complain(f"{cannot_use(error)} What was finished is kept.")
        return INCOMPLETE
    except KeyboardInterrupt:
        complain("Interrupted. The same command goes on from here.")
        return INCOMPLETE


def _main_parser() -> argparse.ArgumentParser:
    """Returns the parser of the first argument alone: a subcommand, --help or --version."""
    commands = "\n".join(f"  {name:<10} {purpose}" for name, purpose in _COMMANDS.items())
    parser = argparse.ArgumentParser(
        prog="thinkrun",
        description="Think in text, run code, or both? Compare strategies on your problems, with their cost.",
        epilog=f"commands:\n{commands}\n\nexample:\n  {_EXAMPLE}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("command", choices=_COMMANDS, metavar="COMMAND", help="see `thinkrun COMMAND --help`")
    parser.add_argument("--version", action="version", version=f"thinkrun {version()}")
    return parser


def _tune_interpreter() -> None:
    # Collecting garbage takes a tenth of the start, and half a second at the end.
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    atexit.register(gc.freeze)
    # After each call to the system, a thread waits this long for one that is computing.
    sys.setswitchinterval(_THREAD_SWITCH_SECONDS)


def _treat_stop_signals_as_ctrl_c() -> None:
    for stop_signal in (signal.SIGTERM, signal.SIGHUP):
        # nohup has asked that a hang-up be ignored.
        if signal.getsignal(stop_signal) != signal.SIG_IGN:
            signal.signal(stop_signal, signal.default_int_handler)


if __name__ == "__main__":
    sys.exit(main())
