"""Loads the children that a stored application waits for, without running them."""

from typedburr.application.context import Services
from typedburr.application.standing import Standing
from typedburr.drivers import Routine
from typedburr.identity import ParentPointer
from typedburr.lifecycle.context import ApplicationInfo
from typedburr.parallelism.child import Inheritance
from typedburr.parallelism.spawning import Spawner
from typedburr.parallelism.subgraphs import SubGraph
from typedburr.state import State


def load_children(
    parent: ApplicationInfo, services: Services, standing: Standing, *, can_wait: bool
) -> Routine[bool]:
    """Raises what going on would. ``False`` if some children are those of a parallel action,
    whose graphs are not known without running its ``tasks``."""
    if standing.plan is None or not standing.waits.note:
        return True
    name, action = standing.plan.name, standing.plan.action
    if not isinstance(action, SubGraph):
        return False
    pointer = ParentPointer(parent.app_id, parent.partition_key, None)
    spawner = Spawner(
        *(pointer, name, "", services, Inheritance(False), {}, parent.path),
        migrations=parent.migrations,
        waits=standing.waits,
        kinship=action._kinship_(name),
    )
    child = spawner.spawn(action.runnable, State({}, action.typing), {})
    start, _ = yield from child.start(can_wait)
    return (yield from load_children(child.info, services, start.standing, can_wait=can_wait))
