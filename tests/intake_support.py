"""From files on disk to submissions with their students, without playing them."""

from grader.core.records.decisions import Roster
from grader.core.records.results import Enrolled
from grader.core.settings import Settings
from grader.engine.intake.downloads.listing import DownloadFinder
from grader.engine.intake.downloads.register import look_into, register, with_first_reading
from tests.messy_class import QUESTIONS
from tests.support import write_files


def roster_of(ids):
    return Roster(tuple(Enrolled(student_id, "") for student_id in ids))


def registered(tmp_path, files, roster=None, overrides=None, team_size=1, source=""):
    roster = roster or Roster()
    folder = write_files(tmp_path / "submissions", files)
    found = DownloadFinder(tmp_path, tmp_path, 6, roster=roster).entries(folder / source)
    read = [with_first_reading(each, lambda d, _: look_into(d, Settings(), QUESTIONS)) for each in found]
    return register(read, roster, overrides or {}, team_size)
