"""Runs the `grader` command as `python -m grader`."""

from grader.interpreter import require_supported

if __name__ == "__main__":
    require_supported()
    from grader.cli import main

    main()
