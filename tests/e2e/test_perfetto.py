"""Perfetto traces, decoded by protoc and held against the reports."""
import json
from collections import Counter

import pytest
from harness import DATA, MS, ask, execute, needs_bpf, record, recording, run
from perfetto_reader import Trace, one

pytestmark = needs_bpf


def trace(*flags):
    run("export", "--format", "perfetto", "-o", "out.pftrace", DATA, *flags)
    return Trace("out.pftrace")


def rows(query):
    return [tuple(row.values())
            for row in json.loads(run("sql", DATA, query, "--json").stdout)["rows"]]


def assert_states_match(found):
    """Where the kernel left a switch out, a run's start is an estimate, and may overlap another."""
    report = ask("report", "states")
    wanted = {}
    for row in report["rows"]:
        wanted.setdefault(row["thread"]["tid"], Counter()).update(
            {key: ns for key, ns in row.items() if key != "thread"})
    slack = 5 * MS * report["quality"]["kernel_gaps"]
    for tid, times in wanted.items():
        states = found.state_ns[tid]
        assert states["Running"] == pytest.approx(times["running_ns"], abs=slack)
        # A waking in the nanosecond of its switch is moved to the next.
        moved = sum(count for (_, woken), count in found.wakers.items() if woken == tid)
        assert states["R"] == pytest.approx(times["runnable_ns"], abs=slack + moved)
        assert states["S"] + states["D"] == pytest.approx(times["blocked_ns"], abs=slack + moved)


def test_states_and_wakers_are_those_of_the_reports(chain):
    found = trace()
    assert_states_match(found)
    assert max(states["Running"] for states in found.state_ns.values()) > 350 * MS
    # A wait of no length, which only a recovered switch can give, has no waking.
    assert found.wakers == Counter(rows(
        "SELECT coalesce(a.tid, 0), b.tid FROM wakeups w JOIN threads b ON b.id = thread "
        "LEFT JOIN threads a ON a.id = waker WHERE EXISTS (SELECT * FROM intervals i "
        "WHERE i.thread = w.thread AND state != 'running' AND time_ns IN (from_ns, to_ns))"))


def test_a_pipeline_on_one_cpu_keeps_its_switches_in_order():
    record("taskset", "-c", "0", "sh", "-c", "head -c 3000000 /dev/urandom | gzip | wc -c; true")
    found = trace()
    assert_states_match(found)
    processes = {one(process, "cmdline"): process for _, tree in found.all("process_tree")
                 for process in tree.get("processes", [])}
    shell = next(one(process, "pid") for name, process in processes.items()
                 if name.startswith(b"taskset"))
    assert one(processes[b"wc -c"], "ppid") == shell
    assert found.creators[one(processes[b"gzip"], "pid")] == shell

    # The others are now outside: they show only while it waits for their CPU.
    gzip = one(processes[b"gzip"], "pid")
    narrow = trace("--pid", gzip)
    assert narrow.state_ns[gzip]["Running"] >= found.state_ns[gzip]["Running"]
    assert 0 < sum(states["Running"] for tid, states in narrow.state_ns.items()
                   if tid != gzip) <= narrow.state_ns[gzip]["R"]


def test_threads_that_were_running_already_have_states(server):
    with recording("-p", server.pid):
        pass
    found = trace()
    assert_states_match(found)
    assert found.state_ns[server.ticker]["S"] > 0 and found.wakers[0, server.ticker] > 0


def test_the_critical_path_is_a_track_with_flows(chain):
    found, why = trace(), ask("why")
    slices = found.slices("critical path")
    kinds, wanted = Counter(), Counter()
    for start, end, item in slices:
        kinds[one(item, "categories").decode()] += end - start
        if "callstack_iid" in item:
            assert found.functions(one(item, "callstack_iid"))
    for cause in why["causes"]:
        wanted[cause["kind"]] += cause["ns"]
    assert kinds == wanted and slices[-1][1] - slices[0][0] == why["wall_ns"]
    assert len(found.flows()) >= 2 and sorted(found.flows()) == sorted(rows(
        "SELECT a.tid, b.tid FROM handoffs JOIN threads a ON a.id = from_thread "
        "JOIN threads b ON b.id = to_thread"))


def test_samples_have_stacks_and_mappings(chain, program):
    found = trace()
    samples = [sample for _, sample in found.all("perf_sample")]
    stacks = [found.functions(one(sample, "callstack_iid")) for sample in samples
              if "callstack_iid" in sample]
    busy = [stack for stack in stacks if "slow_checksum" in stack]
    assert [(len(samples),)] == rows("SELECT count(*) FROM samples")
    assert len(busy) > len(samples) / 2
    assert all(stack.index("main") < stack.index("slow_checksum") for stack in busy)

    binary = program("lock_pipe_child.c")
    builds = {"/" + found.text("mapping_paths", one(mapping, "path_string_ids")).decode():
              found.text("build_ids", one(mapping, "build_id")).hex()
              for mapping in found.interned["mappings"].values()}
    assert f"Build ID: {builds[str(binary)]}\n" in execute("readelf", "-n", binary).stdout


def test_the_counter_adds_up_to_the_cpu_time(chain):
    values = trace().items("threads on a CPU")
    area = sum((end - start) * one(item, "double_counter_value")
               for (start, item), (end, _) in zip(values, values[1:]))
    assert area == pytest.approx(sum(row["ns"] for row in ask("report", "cpu")["rows"]), rel=1e-3)


def test_a_hostile_name_is_spelled_out(program):
    record(program("subjects/hostile_names.c"))
    names = [one(one(tree, "threads"), "name") for _, tree in trace().all("process_tree")]
    assert b'a\\x1b[2J\\x0a;\\u009b\\xff"\\z' in names


def test_a_recording_that_was_cut_short_says_so(chain):
    chain.write_bytes(chain.read_bytes()[:-20])
    ((_, mark),) = trace().items("the recording is incomplete")
    assert one(mark, "name") == b"cut short"
