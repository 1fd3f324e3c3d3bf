"""The fixtures that most tests use.

- `endpoint` is a scripted model on loopback. Set its `reply`, and read its `requests`.
- `project` is a user's empty folder with that endpoint. `project.run("strategy=pot")` is the real command, and
  `project.summary()` and `project.rows()` read what it stored. Mark a test `tracked` to have MLflow on.
- `lm` makes the endpoint DSPy's model, for calling a strategy directly.
"""

import os
import shutil
import signal
import sys

import pytest

from tests.support import hydra_memory
from tests.support.endpoint import Endpoint
from tests.support.project import Project
from thinkrun.pipeline.tracking.environment import QUIET_ENVIRONMENT

os.environ.update(QUIET_ENVIRONMENT, LITELLM_LOCAL_MODEL_COST_MAP="True")
os.environ.pop("MLFLOW_TRACKING_URI", None)
# The workers fill the cores already, and these threads spin while they wait for one.
os.environ.setdefault("OMP_NUM_THREADS", "1")
hydra_memory.install()
# In a background job these are ignored, and the commands that tests start would inherit that.
for number in (signal.SIGINT, signal.SIGHUP):
    signal.signal(number, signal.default_int_handler)


@pytest.fixture
def endpoint(request):
    api, stream = getattr(request, "param", ("chat", False))
    with Endpoint(api=api, stream=stream) as server:
        yield server


@pytest.fixture
def lm(endpoint):
    """A user's own DSPy model, as when the strategies are used as a library."""
    import dspy

    with dspy.context(lm=dspy.LM("hosted_vllm/mock", api_base=endpoint.url, cache=False, num_retries=0)):
        yield endpoint


@pytest.fixture(scope="session")
def empty_store(tmp_path_factory):
    """Made once, because MLflow's migrations take seconds."""
    from thinkrun.pipeline.tracking.database import local_uri
    from thinkrun.pipeline.tracking.store import Store

    folder = tmp_path_factory.mktemp("store")
    Store(local_uri(folder), folder)
    return folder / "mlflow.db"


@pytest.fixture
def project(tmp_path, monkeypatch, endpoint, capsys, request):
    """MLflow is started only for a test that is marked `tracked`."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "outputs").mkdir()
    if is_tracked := request.node.get_closest_marker("tracked"):
        shutil.copy(request.getfixturevalue("empty_store"), tmp_path / "outputs")
    monkeypatch.setenv("THINKRUN_TRACKING", "on" if is_tracked else "off")
    return Project(tmp_path, endpoint, capsys)


@pytest.fixture
def blank_plots(monkeypatch):
    from tests.support.manual import leave_plots_blank

    leave_plots_blank(monkeypatch)


@pytest.fixture
def own_modules(project, monkeypatch):
    """Forgets the user's modules afterwards, which a real command would by ending."""
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.syspath_prepend(project.folder)
    yield
    for name, module in list(sys.modules.items()):
        if str(getattr(module, "__dict__", {}).get("__file__")).startswith(str(project.folder)):
            del sys.modules[name]
