"""The pages over a tracker's record: served by ``typedburr ui``, or one file by ``typedburr view``.

There is one page, in ``static``. It asks the ``questions``, and gets plain rows of text, so that
nothing but Python reads the stored format. ``server`` answers each as it comes, and ``export`` puts
all the answers about a run into the file. For one run, ``outline`` keeps the list of entries,
``states`` finds the values at one, ``values`` spells them and ``differences`` compares them.
"""

from typing import TYPE_CHECKING

from typedburr.errors import MissingExtraError
from typedburr.tracking.place import DEFAULT_STORAGE_DIR, Place, StorageDir

if TYPE_CHECKING:
    from starlette.applications import Starlette

__all__ = ["create_app"]


def create_app(storage_dir: StorageDir = DEFAULT_STORAGE_DIR) -> "Starlette":
    """The UI as an ASGI application, to mount behind your own login: it has none itself."""
    try:
        from typedburr.ui.server import application
    except ImportError as error:
        raise missing_extra() from error
    return application(Place.of(storage_dir))


def missing_extra() -> MissingExtraError:
    remedy = 'pip install "typedburr[ui]"; `typedburr view` shows one run without them'
    return MissingExtraError("The UI needs Starlette and uvicorn", remedy=remedy)
