"""What the linter needs to know about a repository. Without git, it has no index or settings."""

import os
from contextlib import suppress
from functools import cached_property
from pathlib import Path


def repository_of(path: Path) -> Path | None:
    """The root of the innermost work tree that has ``path``, which is absolute."""
    return next((each for each in (path, *path.parents) if os.path.exists(each / ".git")), None)


def checkout_root() -> Path:
    """Where the paths start for a service that shows findings beside a repository's files."""
    here, workspace = Path.cwd(), Path(os.environ.get("GITHUB_WORKSPACE", "")).resolve()
    # In a submodule, the repository of the job is not the nearest one.
    is_checkout = here.is_relative_to(workspace) and os.path.exists(workspace / ".git")
    return workspace if is_checkout else repository_of(here) or here


class Repository:
    def __init__(self, root: Path) -> None:
        self.root = root

    @cached_property
    def tracked(self) -> frozenset[str]:
        """The files in the index and their folders, from the root and with ``/``."""
        found = set()
        for name in self._ask("ls-files", "-z").split("\0"):
            while name and name not in found:
                found.add(name)
                name = name.rpartition("/")[0]
        return frozenset(found)

    def tracks(self, path: Path) -> bool:
        return path.relative_to(self.root).as_posix() in self.tracked

    @cached_property
    def _settings(self) -> dict[str, str]:
        listing = self._ask("config", "-z", "--get-regexp", r"^core\.(excludesfile|ignorecase)$")
        return dict(each.partition("\n")[::2] for each in listing.split("\0"))

    @property
    def ignores_case(self) -> bool:
        return self._settings.get("core.ignorecase", "").lower() in ("true", "yes", "on", "1")

    def exclude_files(self) -> list[Path]:
        """The repository's own list and the user's, in the order in which they have a say."""
        folder = self.root / ".git"
        with suppress(OSError, ValueError):  # in a linked work tree or a submodule, it is a file
            folder = self.root / folder.read_text("utf-8").removeprefix("gitdir:").strip()
            folder /= (folder / "commondir").read_text("utf-8").strip()
        usual = os.path.join(os.environ.get("XDG_CONFIG_HOME") or "~/.config", "git", "ignore")
        users = os.path.expanduser(self._settings.get("core.excludesfile", usual))
        return [folder / "info" / "exclude", self.root / users]

    def _ask(self, *arguments: str) -> str:
        import subprocess  # most runs on named files never get here

        # A repository's settings can name a program as fsmonitor, and we run none of its code.
        command = ["git", "-c", "core.fsmonitor=false", "--git-dir=.git", *arguments]
        with suppress(OSError):
            done = subprocess.run(command, cwd=self.root, capture_output=True, check=False)
            return os.fsdecode(done.stdout)
        return ""
