import os
import subprocess

import pytest

from grader.engine.intake.downloads import repositories
from grader.engine.intake.downloads.folders import read_parts
from grader.engine.intake.downloads.listing import DownloadFinder
from grader.engine.intake.downloads.repositories import Link
from tests.support import write_files


def git(folder, *arguments):
    identity = ["-c", "user.name=Sample", "-c", "user.email=sample@example.invalid"]
    return subprocess.run(
        ["git", *identity, *arguments], cwd=folder, check=True, capture_output=True, text=True
    ).stdout


def commit(folder, files):
    write_files(folder, files)
    git(folder, "add", "--all")
    git(folder, "commit", "--message", "Sample")
    return git(folder, "rev-parse", "HEAD").strip()


@pytest.fixture
def repository(tmp_path):
    folder = tmp_path / "ana"
    folder.mkdir()
    git(folder, "init", "--initial-branch", "main")
    commit(folder, {"a.py": "first", "tarea/b.py": "inner"})
    return folder


def fetch(tmp_path, text, again=False):
    write_files(tmp_path, {"submissions/links.txt": text})
    entries = DownloadFinder(tmp_path, tmp_path / "kept", 6, lambda *_: again).entries(
        tmp_path / "submissions"
    )
    return [(entry, read_parts(entry.name, entry.parts)) for entry in entries]


@pytest.mark.slow
def test_the_commit_is_recorded_and_a_later_push_counts_only_when_asked_for(tmp_path, repository):
    first = git(repository, "rev-parse", "HEAD").strip()
    fetch(tmp_path, "012345 ../ana")
    second = commit(repository, {"a.py": "second"})
    for again, sha, content in ((False, first, b"first"), (True, second, b"second")):
        ((entry, read),) = fetch(tmp_path, "012345 ../ana", again)
        assert (entry.given_id, entry.notes[0].values["commit"], read.files["a.py"]) == (
            "012345",
            sha,
            content,
        )


@pytest.mark.parametrize(
    "form", ["{} hw/1 tarea", "{}/tree/final/tarea", "{}/blob/final/tarea/b.py", "Ana;{};hw/1;tarea/"]
)
def test_a_branch_and_a_subfolder_are_followed(tmp_path, repository, form):
    git(repository, "switch", "--create", "hw/1")
    commit(repository, {"tarea/b.py": "on the branch"})
    git(repository, "branch", "final")
    git(repository, "switch", "main")
    ((_, read),) = fetch(tmp_path, "012345 " + form.format(repository.as_uri()))
    assert read.files == {"b.py": b"on the branch"}


def test_an_address_whose_branch_has_a_slash_is_asked_about(tmp_path, repository):
    git(repository, "branch", "hw/1")
    ((entry, _),) = fetch(tmp_path, f"012345 {repository.as_uri()}/tree/hw/1/tarea")
    assert (entry.parts, entry.notes[0].kind) == ((), "not_fetched")


def test_no_hook_filter_or_submodule_runs(tmp_path, repository, monkeypatch):
    touch = f"#!/bin/sh\ntouch {tmp_path}/ran\n"
    git(repository, "-c", "protocol.file.allow=always", "submodule", "add", repository.as_uri(), "module")
    commit(repository, {".gitattributes": "*.py filter=own export-ignore"})
    write_files(tmp_path, {"hooks/reference-transaction": touch, "hooks/post-checkout": touch})
    for hook in (tmp_path / "hooks").iterdir():
        hook.chmod(0o755)
    config = (
        f'[core]\nhooksPath = {tmp_path}/hooks\n[filter "own"]\nsmudge = {tmp_path}/hooks/post-checkout\n'
    )
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(write_files(tmp_path, {"config": config}) / "config"))
    ((_, read),) = fetch(tmp_path, f"012345 {repository.as_uri()}")
    assert set(read.files) == {"a.py", "tarea/b.py"}
    assert not (tmp_path / "ran").exists()


@pytest.mark.slow
def test_a_bad_line_costs_only_its_student(tmp_path, repository):
    lines = [
        "000001 ../ana",
        "000002 ../nowhere",
        "000003 ../ana other",
        "000004 ../ana main absent",
        "000005",
    ]
    lines += ["000006 ../ana --upload-pack=true"]
    notes = {entry.given_id: entry.notes[0] for entry, _ in fetch(tmp_path, "ID, link\n" + "\n".join(lines))}
    kinds = [notes[key].kind for key in sorted(notes)]
    assert kinds == ["commit", "not_fetched", "not_fetched", "not_fetched", "no_link", "not_fetched"]
    assert "other" in notes["000003"].values["cause"]
    assert "no folder absent" in notes["000004"].values["cause"]


def test_a_link_in_a_repository_is_refused(tmp_path, repository):
    os.symlink("/etc/hostname", repository / "c.py")
    commit(repository, {})
    ((_, read),) = fetch(tmp_path, "012345 ../ana")
    assert (read.files, read.notes[0].kind) == ({}, "link")


@pytest.mark.parametrize(
    ("limit", "kind"),
    [("MOST_BYTES", "too_large"), ("MOST_FILES", "too_many_files"), ("MOST_LISTING_BYTES", "too_large")],
)
@pytest.mark.usefixtures("repository")
def test_a_repository_past_a_limit_is_refused(tmp_path, monkeypatch, limit, kind):
    monkeypatch.setattr(repositories, limit, 1)
    assert fetch(tmp_path, "012345 ../ana")[0][0].notes[0].kind == kind


@pytest.mark.parametrize("host", ["colab.research.google.com", "drive.google.com"])
def test_colab_and_drive_links_are_refused_without_running_anything(tmp_path, monkeypatch, host):
    monkeypatch.delattr(subprocess, "Popen")
    ((entry, _),) = fetch(tmp_path, f"012345 https://{host}/drive/sample")
    assert entry.notes[0].kind == "sign_in"


def test_a_students_own_text_file_is_never_fetched(tmp_path, repository):
    assert (
        DownloadFinder(tmp_path, tmp_path / "kept", 6)
        .entries(write_files(tmp_path / "class", {"message.txt": repository.as_uri()}))[0]
        .loose
    )


ANA, BETO = "https://git.example.invalid/ana/tarea", "https://git.example.invalid/beto/tarea"
BOOK = "https://example.invalid/book.html"


@pytest.fixture
def fetched(monkeypatch, tmp_path):
    """The addresses that were asked for. Nothing is connected to."""
    asked = []

    def snapshot(link, *_):
        asked.append(link.url)
        return tmp_path / "absent.zip", "0" * 40

    monkeypatch.setattr("grader.engine.intake.downloads.listing.snapshot", snapshot)
    return asked


@pytest.mark.parametrize(
    "text",
    [
        f"012345 {ANA}\n054321 {BETO} entrega bandits\n000003",
        f"# Tarea 3\n012345 {ANA}\n\n054321 {BETO}",
        f"Lista de la tarea 3\nClave;Nombre;Liga\n012345;Pérez;{ANA}\n054321;Ruiz;{BETO}".encode("cp1252"),
        f"012345\t{ANA}\r\n054321\t{BETO}".encode("utf-16"),
    ],
)
def test_the_instructors_list_is_fetched(tmp_path, fetched, text):
    fetch(tmp_path, text)
    assert fetched == [ANA, BETO]


def test_a_list_named_on_the_command_line_needs_no_ids(tmp_path, fetched):
    path = write_files(tmp_path, {"class.csv": f"Name;ID;Link\nAna;12345;{ANA}\n;;{BETO}"}) / "class.csv"
    entries = DownloadFinder(tmp_path, tmp_path, 6).entries(path)
    assert (fetched, [entry.given_id for entry in entries]) == ([ANA, BETO], ["012345", None])


@pytest.mark.parametrize(
    "text",
    [
        f"Referencias:\n{ANA}\n{BETO}",
        f"# Fuentes\n{ANA}",
        f"{BOOK}\n{ANA}",
        f"Sutton y Barto 2018 {BOOK}\nLattimore 2020 {BOOK}",
        f"Hola profe, el código está en {ANA} gracias",
        f"Clave única: 012345\n{ANA}",
        f"Mi clave es 012345 y mi repo es {ANA}",
        b"\x81\x00",
        f"{ANA}\n{BETO}",
        f"2018 {ANA}",
        f"012345 {ANA}\n{BETO}",
        f"Repo: {ANA}",
        f"{BOOK}/1\n{BOOK}/2",
        f"Tarea 3\n{ANA}\n{BETO}",
        f"{ANA}\n{BETO}\n{BOOK}",
        f"Mis ligas\n{BOOK}\n012345 {ANA}",
        f"012345\nMis fuentes\n{ANA}",
    ],
)
def test_any_other_links_txt_is_asked_about(tmp_path, fetched, text):
    ((entry, _),) = fetch(tmp_path, text)
    assert (fetched, entry.notes[0].needs_a_look) == ([], True)
    assert "may be a student's own file" in entry.notes[0].values["cause"]


def test_a_password_in_a_link_is_not_shown():
    assert Link("https://me:token@example.invalid/a/b").shown == "https://example.invalid/a/b"
