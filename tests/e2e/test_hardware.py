"""The hardware profile and its budgets, on trees laid out as the kernel's drivers do it."""
import json
import os
from pathlib import Path

import pytest
from cgroups import cgroup_home, new_cgroup
from harness import WALLPATH, ask, execute, needs_bpf, record, run

MIB, GIB = 1 << 20, 1 << 30
GPU_KEYS = ["gpu_vendor", "gpu_model", "gpu_integrated", "resizable_bar", "vram_bytes",
            "host_visible_vram_bytes"]


def write(files, folder="root"):
    for name, text in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{text}\n")


def add_device(address, pci_id, bar_bytes=0, pci_class=0x030000, files=None):
    vendor, device = pci_id.split(":")
    # Registers, the window onto VRAM, and a ROM that is prefetchable too but is no BAR.
    resources = [(0xf6000000, 16 * MIB, 0x40200), (1 << 38, bar_bytes, 0x14220c), *[(0, 0, 0)] * 4,
                 (1 << 41, 1 << 40, 0x46200)]
    lines = (f"{start:#018x} {start + size - 1:#018x} {flags:#018x}" if size else
             " ".join([f"{0:#018x}"] * 3) for start, size, flags in resources)
    write({"vendor": f"0x{vendor}", "device": f"0x{device}", "class": f"{pci_class:#08x}",
           "resource": "\n".join(lines), **(files or {})}, f"root/sys/bus/pci/devices/{address}")


@pytest.fixture(autouse=True)
def plain_machine(folder):
    write({"proc/cpuinfo": "processor\t: 0\nmodel\t\t: 97\nmodel name\t: Some CPU",
           "proc/meminfo": f"MemTotal:       {16 << 20} kB", "proc/sys/kernel/osrelease": "6.1.0",
           "sys/devices/system/cpu/online": "0-5,8-9"})
    add_device("0000:00:00.0", "8086:a700", pci_class=0x060000)


def describe(root="root"):
    info = json.loads(run("info", f"--machine={root}", "--json").stdout)
    return info["hardware"], info["budgets"]


def gpu_and_budgets():
    hardware, budgets = describe()
    return ([hardware[key] for key in GPU_KEYS],
            [budgets[key] for key in ("staging_strategy", "staging_bytes", "device_bytes",
                                      "host_visible_bytes")])


def test_a_management_display_is_no_gpu():
    add_device("0000:03:00.0", "1a03:2000", 16 * MIB)
    hardware, budgets = describe()
    assert gpu_and_budgets() == ([None] * 6, ["none", 0, None, None])
    assert [hardware[key] for key in ("has_gpu", "cpu_model", "logical_cores", "ram_bytes",
                                      "kernel_release")] == [
        False, "Some CPU", 8, 16 * GIB, "6.1.0"]
    assert (budgets["host_bytes"], budgets["worker_threads"]) == (8 * GIB, 8)


def test_what_cannot_be_discovered_is_null():
    os.mkdir("empty")
    hardware, budgets = describe("empty")
    assert set(hardware.values()) == set(budgets.values()) == {None}
    assert "cannot open missing" in run("info", "--machine=missing", status=2).stderr


@pytest.mark.parametrize("bar_bytes, facts, budgets", [
    (256 * MIB, [False, None, 256 * MIB], ["buffered", 256 * MIB, None, 128 * MIB]),
    (32 * GIB, [True, None, None], ["direct", 64 * MIB, None, 8 * GIB]),
])
def test_nvidia_card_beside_an_integrated_gpu(bar_bytes, facts, budgets):
    add_device("0000:00:02.0", "8086:a780", 256 * MIB)
    add_device("0000:01:00.0", "10de:2684", bar_bytes)
    add_device("0000:01:00.1", "10de:22ba", pci_class=0x040300)
    write({"proc/driver/nvidia/gpus/0000:01:00.0/information":
           "Model: \t\t NVIDIA GeForce RTX 4090\nIRQ:   \t\t 180"})
    assert gpu_and_budgets() == (["NVIDIA", "NVIDIA GeForce RTX 4090", False, *facts], budgets)


def test_amd_card_is_named_from_the_list_of_pci_ids():
    add_device("0000:03:00.0", "1002:73df", 16 * GIB, files={
        "mem_info_vram_total": 12 * GIB, "mem_info_vis_vram_total": 12 * GIB,
        "mem_busy_percent": 0, "product_name": "", "hwmon/hwmon1/in0_input": 800})
    write({"usr/share/hwdata/pci.ids": "1001  Other\n\t73df  Wrong\n1002  AMD\n# A comment\n"
           "\t73bf  Navi 21\n\t\t73df 0001  A board\n\t73df  Navi 22\r"})
    assert gpu_and_budgets() == (["AMD", "Navi 22", False, True, 12 * GIB, 12 * GIB],
                                 ["direct", 64 * MIB, 9 * GIB, 6 * GIB])


def test_amd_apu_shares_memory():
    add_device("0000:05:00.0", "1002:1638", 256 * MIB, files={
        "mem_info_vram_total": 512 * MIB, "mem_info_vis_vram_total": 512 * MIB,
        "hwmon/hwmon4/in1_input": 800})
    assert gpu_and_budgets() == (["AMD", None, True, None, 512 * MIB, 512 * MIB],
                                 ["unified", 0, 4 * GIB, 4 * GIB])


def test_amd_gpu_with_no_driver_is_not_guessed_at():
    add_device("0000:05:00.0", "1002:1638", 256 * MIB)
    facts, budgets = gpu_and_budgets()
    assert facts == ["AMD"] + [None] * 5 and budgets[0] == "buffered"


@pytest.mark.parametrize("address, integrated, resizable, strategy", [
    ("0000:00:02.0", True, None, "unified"), ("0000:03:00.0", False, True, "direct")])
def test_intel(address, integrated, resizable, strategy):
    add_device(address, "8086:56a0", 16 * GIB)
    facts, budgets = gpu_and_budgets()
    assert facts[:4] == ["Intel", None, integrated, resizable] and budgets[0] == strategy


def limits():
    hardware, budgets = describe()
    return [hardware["memory_limit_bytes"], hardware["cpu_limit_millicores"],
            budgets["rings_bytes"], budgets["worker_threads"]]


def test_the_tightest_ancestor_limits_a_v2_cgroup():
    write({"proc/self/cgroup": "0::/pod/app",
           "proc/self/mountinfo": "30 24 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw"})
    write({"pod/memory.max": GIB, "pod/cpu.max": "max 100000", "pod/app/memory.max": "max",
           "pod/app/memory.high": 2 * GIB, "pod/app/cpu.max": "150000 100000"},
          "root/sys/fs/cgroup")
    assert limits() == [GIB, 1500, 128 * MIB, 2]


def test_v1_cgroup_of_a_container_that_sees_only_its_own():
    write({"proc/self/cgroup": "5:cpuset:/\n4:memory:/box\n2:cpu,cpuacct:/box",
           "proc/self/mountinfo": "1 0 0:1 /box /cg/memory rw - cgroup cgroup rw,memory\n"
                                  "2 0 0:2 / /cg/cpu rw - cgroup cgroup rw,cpu,cpuacct\nbroken"})
    write({"memory/memory.limit_in_bytes": 512 * MIB, "cpu/cpu.cfs_quota_us": -1,
           "cpu/cpu.cfs_period_us": 100000, "cpu/box/cpu.cfs_quota_us": 50000,
           "cpu/box/cpu.cfs_period_us": 100000}, "root/cg")
    assert limits() == [512 * MIB, 500, 64 * MIB, 1]


@needs_bpf
def test_rings_shrink_only_in_a_small_cgroup():
    record("true")
    info = ask("info")
    assert info["hardware"] == describe("/")[0]
    if info["budgets"]["memory_bytes"] >= 2 * GIB:
        assert info["budgets"]["ring_bytes"] in (8 * MIB, 16 * MIB)
    on_v1 = ":memory:" in Path("/proc/self/cgroup").read_text()
    home = cgroup_home(1 if on_v1 else 2, "memory")
    with new_cgroup(home / f"wallpath-test-{os.getpid()}-memory") as cgroup:
        limit = cgroup / ("memory.limit_in_bytes" if on_v1 else "memory.max")
        if not limit.exists():
            pytest.skip("this cgroup does not hand the memory controller to its children")
        limit.write_text(str(120 * MIB))
        execute("sh", "-c", f'echo $$ > {cgroup}/cgroup.procs && exec "$0" record -- true',
                WALLPATH)
    budgets = ask("info")["budgets"]
    assert budgets["memory_bytes"] == 120 * MIB
    assert budgets["ring_bytes"] <= max(2 * MIB, 15 * MIB // os.cpu_count())
