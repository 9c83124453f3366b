"""What only a cluster shows. ``test_ray.py`` runs this."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import ray

from parallelism.kit import Fan, hang_once, outs, parent, square, two_steps
from typedburr import action
from typedburr.integrations.ray import RayExecutor


def test_it_is_refused_before_ray_is_started():
    code = "from typedburr.integrations.ray import RayExecutor; RayExecutor().submit(int)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "RayNotStartedError: Ray is not initialized; call ray.init() first" in done.stderr


def on_ray(fan, ns):
    return parent(fan, ns).with_parallel_executor(RayExecutor)


def test_children_run_on_both_worker_nodes(cluster, diary):
    @action(reads=["n"], writes=["out"])
    def locate(state):
        diary.note(f"start {state['n']}")
        diary.wait_for(f"start {1 - state['n']}")
        return state.update(out=ray.get_runtime_context().get_node_id())

    assert set(outs(on_ray(Fan(locate), [0, 1]))) == {n.node_id for n in cluster.worker_nodes}
    assert {node["NodeManagerAddress"] for node in ray.nodes()} == {"127.0.0.1"}


def test_a_child_whose_worker_is_killed_goes_on_from_its_last_step(cluster, diary, persister):
    builder = on_ray(Fan(two_steps(hang_once)), range(4)).with_state_persister(persister)
    with ThreadPoolExecutor(1) as background:
        running = background.submit(outs, builder, diary=diary)
        diary.wait_for("hanging")
        os.kill(int((diary.folder / "pid").read_text()), signal.SIGKILL)
        assert running.result() == [1, 11, 21, 31]
    steps = {f"{step} {n}": 1 for step in ("draft", "polish") for n in range(4)}
    assert diary.events() == steps | {"hanging": 1}


def test_parents_that_hold_every_cpu_can_use_ray_themselves(cluster, diary):
    @action(reads=["n"], writes=["out"])
    def spread(state):
        diary.note(f"start {state['n']}")
        diary.wait_for(f"start {3 - state['n']}")
        return state.update(out=outs(on_ray(Fan(square), [state["n"]])))

    assert outs(on_ray(Fan(spread), [1, 2])) == [[1], [4]]


def test_it_is_an_ordinary_executor(cluster):
    with RayExecutor() as executor:
        assert list(executor.map(pow, [2, 3], [2, 2])) == [4, 9]
        assert isinstance(executor.submit(int, "x").exception(), ValueError)
        sleeping = executor.submit(time.sleep, 0.2)
        assert not sleeping.cancel()
    assert sleeping.done()
    assert ray.is_initialized()
    with pytest.raises(RuntimeError, match="after shutdown"):
        executor.submit(int)


def test_options_reach_ray(cluster):
    def resources():
        return ray.get_runtime_context().get_assigned_resources()

    assert RayExecutor(num_cpus=0.5).submit(resources).result() == {"CPU": 0.5}


def test_shutdown_on_end_disconnects(cluster):
    builder = parent(Fan(square), [3])
    assert outs(builder.with_parallel_executor(lambda: RayExecutor(shutdown_on_end=True))) == [9]
    assert not ray.is_initialized()
