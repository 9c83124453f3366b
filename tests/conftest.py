import os
import shutil

import pytest

pytest.register_assert_rewrite("support")

from support import mypy_runs  # noqa: E402
from support.markers import write  # noqa: E402
from typedburr.storage import cache  # noqa: E402

os.environ["TYPEDBURR_SECRET_KEY"] = "a key that is used only by the tests"


@pytest.fixture(autouse=True)
def persisters_share_no_values(monkeypatch):
    """A test's second persister stands for another process, and so has to decode what it loads."""
    monkeypatch.setattr(cache, "shared_cache", cache.Cache)


@pytest.fixture(scope="session")
def library_cache(tmp_path_factory):
    """A mypy cache that holds the libraries, which take most of a cold run."""
    folder = tmp_path_factory.mktemp("libraries")
    imports = "import burr.core, burr.core.parallelism, burr.integrations.pydantic, typedburr\n"
    write(folder, {"pyproject.toml": mypy_runs.SETTINGS, "libraries.py": imports})
    mypy_runs.run(folder, "--strict", "libraries.py")
    return folder / ".mypy_cache"


@pytest.fixture
def project(tmp_path, library_cache):
    """An empty project with the plugin turned on."""
    folder = write(tmp_path / "project", {"pyproject.toml": mypy_runs.SETTINGS})
    shutil.copytree(library_cache, folder / ".mypy_cache")
    return folder
