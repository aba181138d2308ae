import os
import subprocess
import sys

KERNEL = """
import logging, sys
from itemfair.compiled import kernel
logging.basicConfig(level=logging.INFO)

@kernel()
def double(x):
    return 2 * x

print(double(21))
"""


def run(folder, **environment):
    if not (folder / "script.py").exists():
        (folder / "script.py").write_text(KERNEL)
    inherited = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    command = [sys.executable, folder / "script.py"]
    done = subprocess.run(command, env=inherited | environment, capture_output=True, text=True)
    assert done.stdout.split() == ["42"], done.stderr
    return done.stderr


def test_only_the_run_that_compiles_says_so(tmp_path):
    assert "Compiling" in run(tmp_path)
    assert "Compiling" not in run(tmp_path)


def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    # A file in each folder's place blocks it even for root, whom permissions do not.
    (blocked := tmp_path / "__pycache__").touch()
    assert "Compiling" in run(tmp_path, HOME=str(blocked), XDG_CACHE_HOME=str(blocked))
