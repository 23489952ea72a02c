import os
import sys
from functools import partial
from pathlib import Path

import pytest
from distributed import LocalCluster
from support import LOCAL_CLUSTER, write

from bco_gym import InputError
from bco_gym.runs import cluster
from bco_gym.runs.workers import Workers


def test_each_way_for_a_cluster_to_fail_is_one_message(monkeypatch):
    monkeypatch.setattr(cluster, "_PATIENCE", 1)
    options = LOCAL_CLUSTER | {"scheduler_kwargs": {"allowed_failures": 0}}
    with LocalCluster(n_workers=0, **options) as local:
        connect = partial(Workers, scheduler=local.scheduler_address)
        with pytest.raises(InputError, match="has no workers"):
            connect()
        local.scale(1)
        local.wait_for_workers(1)
        with local.get_client() as client:
            record = Path("old/bco_gym-0.1.0.dist-info/METADATA").resolve()
            write(record, "Name: bco-gym\nVersion: 0.1.0\n")
            client.run(lambda: sys.path.insert(0, str(record.parents[1])))
            with pytest.raises(InputError, match=r"has bco-gym 0\.1\.0.*same version"):
                connect()
            client.run(lambda: sys.path.pop(0))
        monkeypatch.setattr(cluster, "_PATIENCE", 20)
        with connect() as workers:
            assert workers.map([os.getpid], 0) != [os.getpid()]
            with pytest.raises(InputError, match="workers died"):
                workers.map([partial(os._exit, 1)], 0)
            monkeypatch.setattr(cluster, "_PATIENCE", 1)
            local.close()
            with pytest.raises(InputError, match="is gone"):
                workers.map([os.getpid], 0)
