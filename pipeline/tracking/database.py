"""Handles the MLflow store of an output folder as an SQLite file, without loading MLflow."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from ..errors import InputError

DATABASE_FILE = "mlflow.db"
KEY_TAG = "thinkrun.fingerprint"

_LOCK_TIMEOUT_SECONDS = 60
_SIGNS_OF_DAMAGE = ("not a database", "image is malformed", "malformed database")
_PATH_COLUMN_BY_TABLE = {"experiments": "artifact_location", "runs": "artifact_uri", "trace_tags": "value"}

# The artifact folders of experiments that hold runs of ours, other than the given folder.
_SELECT_OLD_LOCATIONS = """
    select distinct artifact_location from experiments join runs using (experiment_id) join tags using (run_uuid)
    where key = ? and artifact_location like 'file:%/artifacts' and artifact_location != ?
"""
_SELECT_ENDED_RUN = """
    select run_uuid from experiments join runs using (experiment_id) join tags using (run_uuid)
    where experiments.name = ? and key = ? and value = ? and status in ('FINISHED', 'FAILED')
    and experiments.lifecycle_stage = 'active' and runs.lifecycle_stage = 'active'
"""


def local_uri(output_dir: Path) -> str:
    """Returns the tracking URI of the store in the output folder."""
    return f"sqlite:///{output_dir.absolute() / DATABASE_FILE}"


def artifacts_uri(output_dir: Path) -> str:
    return (output_dir / "artifacts").as_uri()


def has_database(output_dir: Path) -> bool:
    path = output_dir / DATABASE_FILE
    return path.exists() and path.stat().st_size > 0


def ended_run_with_tag(output_dir: Path, experiment: str, tag: str, value: str) -> str | None:
    """Returns the id of such a run that is not deleted. A store that cannot be read has none."""
    if not has_database(output_dir):
        return None
    with suppress(sqlite3.DatabaseError), closing(_connect(output_dir)) as database:
        for [run_id] in database.execute(_SELECT_ENDED_RUN, (experiment, tag, value)):
            return str(run_id)
    return None


def relocate_artifacts(output_dir: Path) -> None:
    """Points the store's artifact paths at the folder that it is in now.

    MLflow keeps absolute paths, so a moved or copied store would read and write in the folder that it came from.
    """
    new_location = artifacts_uri(output_dir)
    try:
        with closing(_connect(output_dir)) as database, database:
            for [old_location] in database.execute(_SELECT_OLD_LOCATIONS, (KEY_TAG, new_location)).fetchall():
                _replace_location(database, old_location, new_location)
    except sqlite3.DatabaseError as error:
        if is_damage(error):
            raise InputError(damage_advice(output_dir)) from error


def _replace_location(database: sqlite3.Connection, old: str, new: str) -> None:
    """Rewrites every stored path that is `old`, or lies under it."""
    for table, column in _PATH_COLUMN_BY_TABLE.items():
        database.execute(
            f"update {table} set {column} = :new || substr({column}, length(:old) + 1) "
            f"where {column} = :old or substr({column}, 1, length(:old) + 1) = :old || '/'",
            {"new": new, "old": old},
        )


def compact(output_dir: Path) -> None:
    """Writes the database file anew. Until then, deleted rows stay readable in it."""
    with closing(_connect(output_dir)) as database:
        database.execute("vacuum")
        database.execute("pragma wal_checkpoint(truncate)")


def _connect(output_dir: Path) -> sqlite3.Connection:
    return sqlite3.connect(output_dir / DATABASE_FILE, timeout=_LOCK_TIMEOUT_SECONDS)


def is_damage(error: object) -> bool:
    """Tells whether an error, or its message, is SQLite's complaint about a corrupt file."""
    return any(sign in str(error) for sign in _SIGNS_OF_DAMAGE)


def damage_advice(output_dir: Path) -> str:
    return f"{output_dir / DATABASE_FILE} is damaged. Move it away: a run's command then logs it anew, with no call."
