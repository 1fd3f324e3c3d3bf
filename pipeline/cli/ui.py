"""Serve the MLflow UI for the runs in output_dir, to this machine only."""

import argparse
import os
import socket
import sys
from pathlib import Path

from ..errors import InputError
from ..tracking.database import artifacts_uri, has_database, local_uri, relocate_artifacts
from ..tracking.environment import QUIET_ENVIRONMENT, tracking_uri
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
        relocate_artifacts(output_dir)
    _check_port_is_free(arguments.port)
    note(f"Starting the MLflow UI at http://127.0.0.1:{arguments.port} (Ctrl-C stops it)")
    return _become_mlflow_server(uri, output_dir, arguments.port)


def _check_port_is_free(port: int) -> None:
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except (OSError, OverflowError) as error:
        raise InputError(f"Port {port} is not free. Choose another with --port.") from error


def _become_mlflow_server(uri: str, output_dir: Path, port: int) -> int:
    """Replaces this process by MLflow's server."""
    # By default MLflow starts four workers and a job queue: 16 processes and six times the memory.
    environment = {**QUIET_ENVIRONMENT, "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", **os.environ}
    options = {
        "--app-name": "thinkrun",
        "--backend-store-uri": uri,
        "--default-artifact-root": artifacts_uri(output_dir),
        "--port": str(port),
        "--workers": "1",
        "--uvicorn-opts": "--log-level warning",
    }
    command = [sys.executable, "-P", "-m", "mlflow", "server", "--no-serve-artifacts"]
    command += [f"{name}={value}" for name, value in options.items()]
    return os.execve(sys.executable, command, environment)
