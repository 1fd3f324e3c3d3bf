"""Kernels that lack some means of confinement."""

import json
import os
import subprocess
import sys

from thinkrun.modules.sandbox.guest import syscalls


def on_a_kernel_without(refused, script, **environment):
    """Run a script under a filter of the test's own, which hides system calls as an older kernel would."""
    prelude = f"""
import json, struct
from thinkrun.modules import Sandbox, SandboxError
from thinkrun.modules.sandbox.guest import kernel, seccomp
code = [(0x20, 0, 0, 0)]
for number in {refused}:
    code += [(0x15, 0, 1, number), (6, 0, 0, 0x50000 | 38)]
kernel.call("prctl", 38, 1, 0, 0, 0)
seccomp.install(b"".join(struct.pack("HBBI", *step) for step in [*code, (6, 0, 0, 0x7FFF0000)]))
"""
    done = subprocess.run([sys.executable, "-c", prelude + script], capture_output=True, env=os.environ | environment)
    assert done.returncode == 0, done.stderr.decode()
    return json.loads(done.stdout)


LANDLOCK_CALLS = [444, 445, 446]
PRCTL = (157, 167)[syscalls.machine_column() or 0]
