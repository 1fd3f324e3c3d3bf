"""Run every benchmark, or those named: python -m benchmarks [NAME ...]"""

import sys

from .bills import bills
from .cascades import cascades
from .commands import calls, first_request, recorded_programs, scaling, sweep
from .importing import importing
from .page import page
from .parts import data_files, local_batching, one_program, policies
from .serving import serve
from .small import small

_COMMANDS = (small, sweep, calls, first_request, recorded_programs, scaling, importing, bills)
_PARTS = (one_program, data_files, policies, local_batching, page, serve, cascades)
BENCHMARKS = {job.__name__: job for job in (*_COMMANDS, *_PARTS)}

if unknown := set(sys.argv[1:]) - BENCHMARKS.keys():
    sys.exit(f"There is no benchmark {min(unknown)}. They are: {', '.join(BENCHMARKS)}.")
for name in sys.argv[1:] or BENCHMARKS:
    for line in BENCHMARKS[name]():
        print(line, flush=True)
