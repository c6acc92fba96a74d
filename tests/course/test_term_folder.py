from grader.core.settings import load_settings
from grader.course.discord_settings import load_discord_settings
from grader.course.folder import Course
from grader.course.term import homework_folders, term_of
from grader.engine.pipeline.own_files import read_decisions
from tests.support import write_files


def shared_files(folder):
    course = Course(folder, load_settings(folder))
    return list(read_decisions(course).roster.names), load_discord_settings(course).staff


def test_homeworks_are_listed_in_order_and_once(tmp_path):
    names = ["hw10", "hw2", "HW1", ".trash", "hw2/kit"]
    write_files(tmp_path, {f"{name}/assignment.toml": "" for name in names} | {"notes/a.txt": ""})
    (tmp_path / "latest").symlink_to("hw10")
    assert [folder.name for folder in homework_folders(tmp_path)] == ["HW1", "hw2", "hw10"]


def test_the_terms_files_serve_a_homework_that_has_none(tmp_path):
    homework = tmp_path / "hw1"
    write_files(tmp_path, {"roster.csv": "id\n000001\n", "discord.toml": 'staff = ["ta"]'})
    write_files(homework, {"assignment.toml": ""})
    assert term_of(homework) is None
    assert shared_files(homework) == ([], ())

    write_files(tmp_path, {"term.toml": ""})
    assert term_of(homework) == tmp_path
    assert shared_files(homework) == (["000001"], ("ta",))

    write_files(homework, {"Roster.csv": "id\n000002\n", "discord.toml": ""})
    assert shared_files(homework) == (["000002"], ())
