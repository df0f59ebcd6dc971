import subprocess
import sys
import tomllib
from pathlib import Path

import neurosir as ns

ROOT = Path(__file__).parents[1]


def test_importing_the_package_loads_no_heavy_library():
    code = (
        "import sys, neurosir; print(sorted({'numba', 'pandas', 'scipy', 'matplotlib'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.strip() == "[]"


def test_every_public_name_loads():
    assert all(getattr(module, name) for module in (ns, ns.priors) for name in module.__all__)


def test_the_wheel_lists_every_folder_and_the_version_agrees():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    folders = {".".join(path.parent.relative_to(ROOT).parts) for path in ROOT.glob("neurosir/**/__init__.py")}
    assert set(project["tool"]["setuptools"]["packages"]) == folders | {"neurosir.datasets"}
    assert project["project"]["version"] == ns.__version__


def test_predicting_loads_nothing_that_draws():
    code = "import sys, neurosir.cli.predicting; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
