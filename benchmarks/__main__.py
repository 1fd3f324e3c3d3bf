"""Run every benchmark, or those named: python -m benchmarks [NAME ...]"""

import sys

from .commands import calls, first_request, recorded_programs, scaling, sweep
from .page import page
from .parts import local_batching, one_program, policies
from .serving import serve

_ALL = (sweep, calls, first_request, recorded_programs, one_program, scaling, policies, local_batching, page, serve)
BENCHMARKS = {job.__name__: job for job in _ALL}

if unknown := set(sys.argv[1:]) - BENCHMARKS.keys():
    sys.exit(f"There is no benchmark {min(unknown)}. They are: {', '.join(BENCHMARKS)}.")
for name in sys.argv[1:] or BENCHMARKS:
    for line in BENCHMARKS[name]():
        print(line, flush=True)
