"""Runs a command, and kills it just after its Nth write about a batch: python -m tests.support.dying N run KEY=VALUE"""

import itertools
import os
import signal
import sys

from thinkrun.pipeline.cli.main import main
from thinkrun.pipeline.models import cache, ledger
from thinkrun.pipeline.models.batches import record

writes = itertools.count(1)


def counting(write):
    def counted(target, content):
        write(target, content)
        if next(writes) == int(sys.argv[1]):
            if hasattr(target, "flush"):
                target.flush()
            os.kill(os.getpid(), signal.SIGKILL)

    return counted


if __name__ == "__main__":
    record.write_atomically = counting(record.write_atomically)
    ledger.append_record = counting(ledger.append_record)
    cache._write_entry = counting(cache._write_entry)
    sys.exit(main(sys.argv[2:]))
