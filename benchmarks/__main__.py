"""Run every benchmark, or those named: python -m benchmarks [NAME ...]"""

import sys

from .harnesses import calls, recorded_programs, scaling
from .parts import local_batching, one_program, policies

BENCHMARKS = {job.__name__: job for job in (calls, recorded_programs, one_program, scaling, policies, local_batching)}

if unknown := set(sys.argv[1:]) - BENCHMARKS.keys():
    sys.exit(f"There is no benchmark {min(unknown)}. They are: {', '.join(BENCHMARKS)}.")
for name in sys.argv[1:] or BENCHMARKS:
    for line in BENCHMARKS[name]():
        print(line, flush=True)
