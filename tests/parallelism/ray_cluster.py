"""A local Ray cluster: a head that runs no task, and two worker nodes."""

import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

INSIDE = "TYPEDBURR_RAY_SUITE"
"""Set for the run of pytest that has the cluster."""

SETTINGS = {
    INSIDE: "1",
    "PYTHONPATH": str(Path(__file__).parent.parent),
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on any system, this keeps Ray to 127.0.0.1
}
_NODE = {
    "node_ip_address": "127.0.0.1",
    "object_store_memory": 80 * 2**20,
    "include_dashboard": False,
}
_WITH_LOOPBACK = ["unshare", "-n", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


def isolated(command):
    """``command`` in a network namespace, where one can be had: Ray probes outside addresses."""
    if shutil.which("unshare") and sys.platform == "linux":
        if subprocess.run([*_WITH_LOOPBACK, "true"], capture_output=True).returncode == 0:
            return [*_WITH_LOOPBACK, *command]
    return command


@contextmanager
def started():
    import ray
    from ray.cluster_utils import Cluster

    assert SETTINGS.items() <= os.environ.items(), "run these tests through test_ray.py"
    # A short path, as it holds sockets.
    with tempfile.TemporaryDirectory(prefix="ray-", ignore_cleanup_errors=True) as folder:
        os.environ["RAY_TMPDIR"] = folder
        cluster = Cluster(enable_token_auth=False)
        try:
            for cpus in (0, 1, 1):
                cluster.add_node(num_cpus=cpus, **_NODE)
            ray.init(address=cluster.address, _node_ip_address="127.0.0.1", log_to_driver=False)
            yield cluster
        finally:
            ray.shutdown()
            cluster.shutdown()
