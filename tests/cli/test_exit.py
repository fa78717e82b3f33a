import subprocess
import sys
from importlib.util import find_spec

import pytest

SCRIPT = """
import sys, types
from topicpiece.support import console

class Cycle:
    def __del__(self):
        print("collected")

with console.command("command"):
    {line}
    cycle = Cycle()
    cycle.itself = cycle
"""


def command_with(line):
    arguments = [sys.executable, "-c", SCRIPT.format(line=line)]
    return subprocess.run(arguments, capture_output=True, text=True, check=True)


@pytest.mark.skipif(not find_spec("triton"), reason="triton is not installed")
def test_a_command_that_loaded_triton_ends_quietly():
    assert command_with("import triton").stderr == ""


@pytest.mark.parametrize(
    ("version", "printed"), [("3.8.0", ""), ("3.9.0", "collected\n"), ("3.10.0+git", "collected\n")]
)
def test_the_last_collection_runs_only_for_a_triton_that_reports_leaks(version, printed):
    line = f"sys.modules['triton'] = types.SimpleNamespace(__version__={version!r})"
    assert command_with(line).stdout == printed
