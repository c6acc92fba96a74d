import os

import pytest
from hypothesis import settings

os.environ["OPENBLAS_NUM_THREADS"] = "1"
os.environ["GRADER_ENGINE"] = "typst"  # only slow tests use TeX, and they ask for it
os.environ.pop("GRADER_SECRET", None)
os.environ.pop("DISCORD_TOKEN", None)
os.environ.pop("GRADER_MODEL_URL", None)
os.environ.pop("GRADER_MODEL", None)
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each command that a test runs compiles the grader again

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture
def course(tmp_path):
    """A course folder with the default rules and a known secret."""
    folder = tmp_path / "course"
    (folder / ".grader").mkdir(parents=True)
    (folder / ".grader" / "secret").write_text("a secret for tests\n")
    (folder / "assignment.toml").write_text("")
    return folder
