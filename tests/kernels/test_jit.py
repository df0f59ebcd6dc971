import os
import subprocess
import sys
from pathlib import Path

from neurosir.kernels import jit

CALLER = "from .callee import value\nfrom .jit import kernel\n\n@kernel\ndef answer():\n    return value()\n"
CALLEE = "from .jit import step\n\n@step\ndef value():\n    return {}\n"


def answer(folder, value, first="", **environment):
    package = folder / "toy"
    package.mkdir(exist_ok=True)
    files = {"__init__": "", "jit": Path(jit.__file__).read_text(), "callee": CALLEE.format(value)}
    for name, text in (files | {"caller": CALLER}).items():
        if name != "caller" or not (package / "caller.py").exists():
            (package / f"{name}.py").write_text(text)
    code = first + "from toy.caller import answer; print(answer(), len(answer.stats.cache_hits))"
    environment = {k: v for k, v in os.environ.items() if k != "NUMBA_CACHE_DIR"} | environment
    run = subprocess.run([sys.executable, "-B", "-c", code], cwd=folder, env=environment, capture_output=True)
    return run.stdout.decode().split()


def test_the_cache_is_used_until_a_callee_in_another_file_changes(tmp_path):
    assert [answer(tmp_path, value) for value in (1, 1, 2)] == [["1", "0"], ["1", "1"], ["2", "0"]]


def test_kernels_run_with_nowhere_to_cache(tmp_path):
    (tmp_path / "toy").mkdir()
    blocked = tmp_path / "toy" / "__pycache__"
    blocked.touch()  # a file in the folder's place stops even root
    assert answer(tmp_path, 3, HOME=str(blocked), XDG_CACHE_HOME=str(blocked)) == ["3", "0"]


def test_kernels_run_with_no_room_for_the_cache(tmp_path):
    no_room = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)); "
    assert answer(tmp_path, 3, first=no_room) == ["3", "0"]
