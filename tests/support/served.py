"""`thinkrun serve` as a process of its own, with OpenAI's client for it."""

import os
import re
import subprocess
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import openai

from .project import COMMAND


@dataclass
class Server:
    process: subprocess.Popen
    url: str
    client: openai.OpenAI
    log: Path

    def ask(self, question, model="cot", **options):
        messages = [{"role": "user", "content": question}] if isinstance(question, str) else question
        return self.client.chat.completions.create(model=model, messages=messages, **options)

    def answer(self, question, model="cot", **options):
        return self.ask(question, model, **options).choices[0].message.answer


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (met := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return met


@contextmanager
def served(folder, *arguments, key=None):
    log, environment = folder / "serve.log", os.environ | ({"THINKRUN_SERVE_KEY": key} if key else {})
    with log.open("w") as file:
        command = [*COMMAND, "serve", *arguments, "--port", "0"]
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=file, stderr=file, process_group=0)
    try:
        found = wait_until(lambda: re.search(r"at http://\S+:(\d+)/v1", log.read_text()) or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        url = f"http://127.0.0.1:{found[1]}/v1"
        with openai.OpenAI(base_url=url, api_key=key or "none", max_retries=0, timeout=60) as client:
            yield Server(process, url, client, log)
        assert "Traceback" not in log.read_text()
    finally:
        process.kill()
        process.wait()
