"""Serve the MLflow UI for the runs in output_dir, to this machine only."""

import argparse
import os
import socket
import sys

from ..errors import InputError
from ..tracking.database import artifacts_uri, has_database, local_uri, settle_in
from ..tracking.views import QUIET_ENVIRONMENT, tracking_uri
from .console import COMPLETE, note
from .options import output_dir_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("overrides", nargs="*", metavar="output_dir=DIR", help="default: outputs")
    parser.add_argument("--port", type=int, default=5000)


def execute(arguments: argparse.Namespace) -> int:
    output_dir = output_dir_from(arguments.overrides)
    uri = tracking_uri(output_dir)
    if uri.startswith("http"):
        note("Runs go to the server in MLFLOW_TRACKING_URI. Open that address in a browser.")
        return COMPLETE
    if uri == local_uri(output_dir):
        if not has_database(output_dir):
            raise InputError(
                f"There are no runs in {output_dir}. Start one with `thinkrun run`, or add output_dir=DIR."
            )
        settle_in(output_dir)
    try:
        socket.create_server(("127.0.0.1", arguments.port)).close()
    except (OSError, OverflowError) as error:
        raise InputError(f"Port {arguments.port} is not free. Choose another with --port.") from error
    note(f"Starting the MLflow UI at http://127.0.0.1:{arguments.port} (Ctrl-C stops it)")
    # By default MLflow starts four workers and a job queue: 16 processes and six times the memory.
    environment = {**QUIET_ENVIRONMENT, "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", **os.environ}
    options = {
        "--app-name": "thinkrun",
        "--backend-store-uri": uri,
        "--default-artifact-root": artifacts_uri(output_dir),
        "--port": str(arguments.port),
        "--workers": "1",
        "--uvicorn-opts": "--log-level warning",
    }
    command = [sys.executable, "-P", "-m", "mlflow", "server", "--no-serve-artifacts"]
    return os.execve(sys.executable, [*command, *(f"{name}={value}" for name, value in options.items())], environment)
