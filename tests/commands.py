"""The one way in which a test runs a command in its own process. No exit status goes unchecked."""

from topicpiece.cli import main


def exit_status(entry_point, *arguments):
    try:
        return entry_point(*arguments) or 0
    except SystemExit as stop:
        return stop.code


def run_command(*arguments, status=0):
    """For fixtures that outlast a test. A test uses `cli`, which returns what was printed."""
    __tracebackhide__ = True
    words = [str(argument) for argument in arguments]
    found = exit_status(main, words)
    assert found == status, f"`topicpiece {' '.join(words)}` exited with {found}, not {status}"
