"""What must reach no file: keys, and the columns of a user's data that nothing uses."""

import datetime
import os
import ssl
import time

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support.endpoint import Endpoint, error
from tests.support.processes import finished, wait_until
from tests.support.reports import reported
from tests.support.served import served
from thinkrun.pipeline import load

pytestmark = pytest.mark.usefixtures("blank_plots")

SECRET = "sk-canary-0123"


def holding(project, text):
    files = (path for path in (project.folder / "outputs").rglob("*") if path.is_file())
    return [str(path.relative_to(project.folder)) for path in files if text.encode() in path.read_bytes()]


def self_signed(path):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "localhost")])
    day = datetime.timedelta(days=1)
    certificate = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day).sign(
        key, hashes.SHA256()
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(private + certificate.public_bytes(pem))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    return context


def test_a_certificate_is_checked_however_the_address_is_spelled(project):
    context = self_signed(project.folder / "server.pem")

    class Secure(Endpoint):
        def get_request(self):
            connection, address = super().get_request()
            return context.wrap_socket(connection, server_side=True), address

    with Secure() as server:
        result = project.run(f"model.base_url={server.url.replace('http', 'HTTPS')}", "limit=1", status=1)
        assert ("CERTIFICATE_VERIFY_FAILED" in result.err, server.requests) == (True, [])


@pytest.mark.slow
@pytest.mark.tracked
def test_what_comes_from_the_environment_is_sent_and_stored_only_by_name(project, monkeypatch):
    monkeypatch.setenv("TEST_KEY", SECRET)
    project.endpoint.reply = lambda request: (
        error(400, f"Bad: {SECRET}") if len(project.endpoint.requests) == 1 else "1"
    )
    keys = [
        "model.extra_body.api_key=${oc.env:TEST_KEY}",
        "model.extra_body.auth=[{token:'Bearer ${oc.env:TEST_KEY} ${seed}'}]",
        f"model.base_url={project.endpoint.url.replace('/v1', '/${oc.env:TEST_KEY}/v1')}",
        "stages.reason.extra_body.other=${oc.env:TEST_KEY}",
    ]
    result = project.run("-m", *keys, "strategy=cot,direct", "limit=2", status=1)
    reported(project)
    for request in project.endpoint.requests:
        assert (request["api_key"], request["auth"]) == (SECRET, [{"token": f"Bearer {SECRET} 0"}])
        assert request.path == f"/{SECRET}/v1/chat/completions"
    shown = result.out + result.err + project.run(*keys, "--cfg").out
    assert (holding(project, SECRET), SECRET in shown) == ([], False)
    assert project.summary("cot")["params"]["model.extra_body.api_key"].startswith("${oc.env:TEST_KEY}")
    project.run("-m", *keys, "strategy=cot,direct", "limit=2")
    monkeypatch.delenv("TEST_KEY")
    assert "export TEST_KEY" in project.run(*keys, status=2).err
    assert project.command("regrade", "dataset.grader=text").status == 0


@pytest.mark.parametrize("key", ["model.base_url", "model.id", "model.extra_body.api_base"])
def test_an_address_with_a_login_is_refused(project, key):
    complaints = project.run(f"{key}=http://me:{SECRET}@127.0.0.1:1/v1", status=2).err
    assert ("login" in complaints, SECRET in complaints, holding(project, SECRET)) == (True, False, [])


def test_values_of_one_variable_are_other_runs_and_not_pooled(project, monkeypatch):
    for seed, value in enumerate(("1", "50")):
        monkeypatch.setenv("TOP_K", value)
        project.run("model.extra_body.top_k='${oc.decode:${oc.env:TOP_K}}'", f"seed={seed}", "limit=1")
    assert [request["top_k"] for request in project.endpoint.requests] == [1, 50]
    assert len(load("outputs").verdicts["multiply"].ranking) == 2


@pytest.mark.slow
def test_a_launcher_sends_a_header_and_writes_it_nowhere(project):
    (project.folder / "conf/experiment").mkdir(parents=True)
    (project.folder / "conf/experiment/own.yaml").write_text(
        f"# @package _global_\nmodel: {{headers: {{b: {SECRET}}}}}"
    )
    keys = ["-m", "-cd", "conf", "experiment=own", f"model.headers.a={SECRET}", "limit=1"]
    status, complaints = finished(project.start(*keys, "hydra/launcher=submitit_local"))
    assert status == 0, complaints
    [request] = project.endpoint.requests
    assert (request.headers["a"], request.headers["b"], holding(project, SECRET)) == (SECRET, SECRET, [])
    assert holding(project, "THINKRUN_HEADER") == [
        name for name in holding(project, "THINKRUN_HEADER") if ".pkl" in name
    ]


def people(project):
    rows = [
        {
            "question": f"What did zebra {n} pay?",
            "answer": n,
            "contact": f"person{n % 3}@example.org",
            "ticket": f"T-{n}x",
            "region": ["northern", "southern"][n % 2],
        }
        for n in range(12)
    ]
    project.endpoint.reply = "It is walrus \\boxed{1}"
    return project.questions(rows)


def test_only_categories_are_stored_and_any_column_can_filter(project):
    data = people(project)
    project.run(*data, "dataset.where.ticket='!T-3x'")
    reported(project, "--traces", "--columns", "region")
    assert (len(project.rows()), project.rows()["1"]["tags"]) == (11, {"region": "northern"})
    assert holding(project, "@example.org") + holding(project, "T-4x") == []
    assert "neither sent nor stored: contact, ticket" in project.run(*data, command="preview").out
    project.run(*data, "dataset.tags=[ticket]", "dataset.name=named")
    assert project.rows("named")["1"]["tags"] == {"ticket": "T-0x"}


def test_what_is_not_stored_still_decides_the_run_and_its_order(project, monkeypatch):
    """The order and the cache keys are those of release 0.2. The fingerprint changes only with a raised version."""
    monkeypatch.setenv("TEST_KEY", SECRET)
    project.run(*people(project), "model.id=fixed", "model.extra_body.api_key=${oc.env:TEST_KEY}", "limit=3")
    keys = sorted(path.stem[:6] for path in project.folder.glob("outputs/cache/*/*"))
    assert (project.summary()["fingerprint"], sorted(project.rows())) == ("c1062be7e156", ["1", "10", "8"])
    assert keys == ["10ecc7", "898694", "b4034e"]


@pytest.mark.slow
@pytest.mark.tracked
def test_forgetting_a_run_leaves_none_of_its_text(project):
    project.run("limit=1", "tracking.experiment=other")
    kept = reported(project)[1]
    project.run("-m", *people(project), "strategy=cot,direct")
    reported(project, "outputs", "--traces")
    complaints = project.command("forget", "mine-cot", "--yes", "--replies").err
    assert f"hold some of its questions: {project.only_run('direct').name}." in complaints
    result = project.command("forget", "mine-direct", "--yes", "--replies")
    assert (result.status, result.err.count("\n")) == (0, 1)
    assert [holding(project, text) for text in ("zebra", "walrus", "northern")] == [[], [], []]
    assert list(project.folder.glob("outputs/reports/*")) == [kept]
    assert sorted(run.info.run_name.split()[0] for run in project.tracked("other")) == ["cot", "report"]


@pytest.mark.slow
def test_served_replies_expire_after_a_day_and_those_of_runs_stay(project):
    project.endpoint.reply = lambda request: f"{request.texts[-1]} \\boxed{{1}}"
    project.run(*project.questions([("Of a run?", "1")]))
    with served(project.folder, *project.endpoint.overrides) as server:
        for question in ("Of a run?", "Of a client?", "Of another?"):
            server.answer(question)
        for path in project.folder.glob("outputs/cache/**/*.json"):
            os.utime(path, (time.time() - 25 * 3600,) * 2)
        for question in ("Of a run?", "Of a client?"):
            server.answer(question)
    assert [request.texts[-1] for request in project.endpoint.requests[3:]] == ["Of a client?"]
    project.run(*project.questions([("Of a client?", "1")], "more.jsonl"))
    assert len(project.endpoint.requests) == 4
    with served(project.folder, *project.endpoint.overrides, "--cache-hours", "0.0003") as server:
        assert holding(project, "Of another?") == []
        server.answer("Of a third?")
        wait_until(lambda: not holding(project, "Of a third?"), 20)
    assert "outputs/cache" in " ".join(holding(project, "Of a run?"))
