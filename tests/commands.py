"""The one way in which a test runs a command in its own process. No exit status goes unchecked."""

from topicpiece.cli import main


def run_command(*arguments, status=0):
    """For fixtures that outlast a test. A test uses `cli`, which returns what was printed."""
    __tracebackhide__ = True
    try:
        found = main([str(argument) for argument in arguments])
    except SystemExit as stop:
        found = stop.code
    assert found == status, f"topicpiece {arguments[:1]} exited with {found}, not {status}"
