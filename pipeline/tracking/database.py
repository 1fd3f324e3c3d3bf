"""The MLflow store in an output folder, as a file: checking it, and following the folder when it moves."""

import sqlite3
from contextlib import closing
from pathlib import Path

from ..errors import InputError

DATABASE_FILE = "mlflow.db"
KEY_TAG = "thinkrun.fingerprint"

_OUR_LOCATIONS = """
    select distinct artifact_location from experiments join runs using (experiment_id) join tags using (run_uuid)
    where key = ? and artifact_location like 'file:%/artifacts' and artifact_location != ?
"""
_WITH_PATHS = {"experiments": "artifact_location", "runs": "artifact_uri", "trace_tags": "value"}


def local_uri(output_dir: Path) -> str:
    return f"sqlite:///{output_dir.absolute() / DATABASE_FILE}"


def artifacts_uri(output_dir: Path) -> str:
    return (output_dir / "artifacts").as_uri()


def has_database(output_dir: Path) -> bool:
    return (path := output_dir / DATABASE_FILE).exists() and path.stat().st_size > 0


def settle_in(output_dir: Path) -> None:
    """MLflow keeps absolute paths, so a moved or copied store would read and write in the folder that it came from."""
    path, here = output_dir / DATABASE_FILE, artifacts_uri(output_dir)
    try:
        with closing(sqlite3.connect(path, timeout=60)) as database, database:
            for [old] in database.execute(_OUR_LOCATIONS, (KEY_TAG, here)).fetchall():
                for table, column in _WITH_PATHS.items():
                    database.execute(
                        f"update {table} set {column} = :here || substr({column}, length(:old) + 1) "
                        f"where {column} = :old or substr({column}, 1, length(:old) + 1) = :old || '/'",
                        {"here": here, "old": old},
                    )
    except sqlite3.DatabaseError as error:
        if is_damage(error):
            raise InputError(damage_advice(output_dir)) from error


def compact(output_dir: Path) -> None:
    """Deleted rows stay readable in the file until it is written anew."""
    with closing(sqlite3.connect(output_dir / DATABASE_FILE, timeout=60)) as database:
        database.execute("vacuum")
        database.execute("pragma wal_checkpoint(truncate)")


def is_damage(error: object) -> bool:
    return any(words in str(error) for words in ("not a database", "image is malformed", "malformed database"))


def damage_advice(output_dir: Path) -> str:
    return f"{output_dir / DATABASE_FILE} is damaged. Move it away: a run's command then logs it anew, with no call."
