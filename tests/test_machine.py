import os
from pathlib import Path

import pytest

from tfw2v import machine

GB = 10**9


@pytest.mark.parametrize(
    ("own", "files", "cores", "memory"),
    [
        ("0::/", {"cpu.max": "250000 100000", "memory.max": GB}, 3, GB),
        (
            "0::/slurm/job_7/step_0",
            {
                "slurm/cpu.max": "max 100000",
                "slurm/job_7/cpu.max": "400000 100000",
                "slurm/job_7/memory.max": GB,
                "slurm/job_7/step_0/memory.max": "max",
                "slurm/job_8/memory.max": 1,
            },
            4,
            GB,
        ),
        (
            "4:memory:/user/a\n2:cpu,cpuacct:/user/a\n1:name=systemd:/\n0::/",
            {
                "cpu,cpuacct/cpu.cfs_quota_us": -1,
                "cpu,cpuacct/cpu.cfs_period_us": 100000,
                "cpu,cpuacct/user/cpu.cfs_quota_us": 50000,
                "cpu,cpuacct/user/cpu.cfs_period_us": 100000,
                "memory/memory.limit_in_bytes": 2**63 - 4096,
                "memory/user/a/memory.limit_in_bytes": 2 * GB,
            },
            1,
            2 * GB,
        ),
        ("3:memory:/docker/abc", {"memory/memory.limit_in_bytes": GB}, 64, GB),
    ],
    ids=["v2", "nested v2", "nested v1", "v1 in a container"],
)
def test_control_groups_limit_cores_and_memory(monkeypatch, own, files, cores, memory):
    for name, text in (files | {"own": own}).items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(f"{text}\n")
    monkeypatch.setattr(machine, "_CGROUPS", Path())
    monkeypatch.setattr(machine, "_OWN_GROUPS", Path("own"))
    monkeypatch.setattr(os, "process_cpu_count", lambda: 64)
    assert (machine.usable_cores(), machine.usable_memory()) == (cores, memory)
