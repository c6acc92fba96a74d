import pytest
from werkzeug.test import Client

from grader.marking.guard import Guard
from tests.marking_support import submission

HERE = "127.0.0.1:8000"


def echo(environ, start_response):
    start_response("200 OK", [])
    return [f"{environ['SCRIPT_NAME']} {environ['PATH_INFO']}".encode()]


@pytest.mark.parametrize(
    ("path", "host", "origin", "passes"),
    [
        ("/token/grades", HERE, None, True),
        ("/token/grades", HERE, f"http://{HERE}", True),
        ("/token/grades", "localhost:9000", "http://localhost:9000", True),  # through a tunnel
        ("/token/grades", "[::1]:8000", None, True),
        ("/grades", HERE, None, False),
        ("/", HERE, None, False),
        ("/static/mark.js", HERE, None, False),
        ("/toke/grades", HERE, None, False),
        ("/tokén/grades", HERE, None, False),
        ("/token/grades", "elsewhere.example:8000", None, False),
        ("/token/grades", "127.0.0.1.example", None, False),
        ("/token/grades", "[", None, False),
        ("/token/grades", HERE, "http://elsewhere.example", False),
        ("/token/grades", HERE, "http://127.0.0.1:8001", False),
        ("/token/grades", HERE, "null", False),
    ],
)
def test_a_request_needs_the_token_our_host_and_no_other_origin(path, host, origin, passes):
    headers = {"HTTP_HOST": host} | ({"HTTP_ORIGIN": origin} if origin else {})
    response = Client(Guard(echo, "token", ["localhost"])).open(path, environ_overrides=headers)
    assert (response.status_code, response.text == "/token /grades") == (200 if passes else 403, passes)


def test_a_students_document_is_only_ever_a_download_and_nothing_else_is_served(group, ana):
    group.grade(submission("000001", "See the file.") | {"submissions/sample_000001/work.docx": "<script>"})
    (address,) = (
        part.split('"')[0] for part in ana.open_answer("sample_000001").html.split('href="files/')[1:]
    )
    with ana.client.get(f"/files/{address}") as response:
        assert response.headers["Content-Disposition"].startswith("attachment")
        assert response.headers["Content-Security-Policy"].startswith("sandbox")
    for path in (
        "files/../results.json",
        "files/..%2f..%2f.grader%2fsecret",
        "feedback/..%2fresults.json",
        "results.json",
    ):
        assert ana.open(f"/{path}").status == 404
