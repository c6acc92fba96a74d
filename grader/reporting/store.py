"""results.json."""

import json
from pathlib import Path

from grader.errors import UsageError
from grader.files import write_atomically
from grader.grading.cache import adapter
from grader.scoring.results import FORMAT, Results

RESULTS_FILE = "results.json"


def save_results(results: Results, folder: Path) -> None:
    write_atomically(folder / RESULTS_FILE, adapter(Results).dump_json(results, indent=1) + b"\n")


def load_results(folder: Path) -> Results:
    path = folder / RESULTS_FILE
    try:
        content = path.read_bytes()
        if json.loads(content)["format"] > FORMAT:
            raise UsageError(f"{path} was written by a newer grader. Upgrade this one.")
        results: Results = adapter(Results).validate_json(content)
    except FileNotFoundError:
        raise UsageError(f"There is no {path}. Run `grader grade` first.") from None
    except (ValueError, KeyError, TypeError):
        raise UsageError(f"{path} is damaged. Move it away and run `grader grade` again.") from None
    return results
