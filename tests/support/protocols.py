"""Running one test on each protocol."""

import pytest

APIS = ("chat", "responses", "anthropic")


def protocols(*apis, streams=(False, True), quick=APIS):
    """Runs a test with `endpoint` in each protocol. All cases are slow but the streams of the `quick`."""
    cases = []
    for api in apis or APIS:
        for stream in streams:
            name = f"{api}-stream" if stream else api
            marks = [] if stream and api in quick else pytest.mark.slow
            cases.append(pytest.param((api, stream), id=name, marks=marks))
    return pytest.mark.parametrize("endpoint", cases, indirect=True)
