"""Checks of a program's scratch folder, which is the one place where it may write."""

import contextlib
import errno
import os
from pathlib import Path

_MAX_BYTES = 64 << 20
_MAX_FILES = 1_000


def is_overfull(scratch: str, copied_bytes: int) -> bool:
    """Returns whether the folder holds more files or bytes than a program may write, besides those copied in for it."""
    folders = [scratch]
    file_count = 0
    total_bytes = -copied_bytes
    while folders:
        try:
            for entry in os.scandir(folders.pop()):
                total_bytes += entry.stat(follow_symlinks=False).st_size
                file_count += 1
                if file_count > _MAX_FILES or total_bytes > _MAX_BYTES:
                    return True
                if entry.is_dir(follow_symlinks=False):
                    folders.append(entry.path)
        except FileNotFoundError:
            continue
        except OSError:
            # A folder that cannot be measured could hide any amount.
            return True
    return False


def lacked_room(scratch: str, copied_bytes: int, output_and_error: str) -> bool:
    """Returns whether the disk was full before the program had written as much as it may."""
    is_full = any(f"[Errno {number}]" in output_and_error for number in (errno.ENOSPC, errno.EDQUOT))
    # The program may have caught the error, so the disk is looked at too.
    with contextlib.suppress(OSError):
        disk = os.statvfs(scratch)
        is_out_of_blocks = disk.f_blocks != 0 and disk.f_bavail == 0
        is_out_of_inodes = disk.f_files != 0 and disk.f_favail == 0
        if not is_full and (is_out_of_blocks or is_out_of_inodes):
            is_full = any(Path(scratch).iterdir())
    return is_full and not is_overfull(scratch, copied_bytes)
