"""Decodes a trace with protoc, and stands in for Perfetto's trace processor.

It applies the rules by which that builds its tables, and fails where that would count an error.
"""
import ast
import os
import subprocess
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

OWN_SCHEMA = Path(__file__).resolve().with_name("perfetto.proto")
STATES = {0: "R", 1: "S", 2: "D", 4: "T", 0x10: "X", 0x40: "P"}

Message = dict[str, list[Any]]


def protoc(*arguments: object, data: bytes = b"") -> bytes:
    return subprocess.run(["protoc", *map(str, arguments)], input=data, stdout=subprocess.PIPE,
                          check=True).stdout


def parse(text: bytes) -> Message:
    """protoc's text format. It shows a field that the schema lacks by its number."""
    open_messages: list[Message] = [{}]
    for line in map(str.strip, text.decode().splitlines()):
        if line == "}":
            open_messages.pop()
            continue
        assert not line[0].isdigit(), f"unknown field: {line}"
        key, _, word = line.partition(" ")
        value: Any = {} if word == "{" else word
        if word[0] == '"':
            value = ast.literal_eval("b" + word)
        elif word[0] in "-0123456789":
            value = ast.literal_eval(word)
        open_messages[-1].setdefault(key.rstrip(":"), []).append(value)
        if word == "{":
            open_messages.append(value)
    return open_messages[0]


def one(message: Message, key: str, default: Any = None) -> Any:
    (value,) = message.get(key, [default])
    return value


def declarations(schema: Path) -> set[tuple[Any, ...]]:
    """Every field with its number and type, and every enumerator."""
    def walk(prefix: bytes, message: Message) -> Iterator[tuple[Any, ...]]:
        name = prefix + b"." + one(message, "name")
        for field in message.get("field", []):
            yield name, *(one(field, key) for key in ("name", "number", "label", "type",
                                                      "type_name"))
        for enum in message.get("enum_type", []):
            yield from ((name, one(item, "name"), one(item, "number")) for item in enum["value"])
        for inner in message.get("nested_type", []):
            yield from walk(name, inner)

    compiled = protoc("-I", schema.parent, "-o", "/dev/stdout", schema)
    text = protoc("--decode=google.protobuf.FileDescriptorSet", "google/protobuf/descriptor.proto",
                  data=compiled)
    return {item for top in one(parse(text), "file")["message_type"] for item in walk(b"", top)}


def schema_in_use() -> Path:
    if "PERFETTO_PROTO" not in os.environ:
        return OWN_SCHEMA
    published = Path(os.environ["PERFETTO_PROTO"])
    assert declarations(OWN_SCHEMA) - declarations(published) == set()
    return published


class Trace:
    def __init__(self, path: str) -> None:
        schema = schema_in_use()
        self.packets: list[Message] = parse(
            protoc("-I", schema.parent, "--decode=perfetto.protos.Trace", schema,
                   data=Path(path).read_bytes()))["packet"]
        self.interned: dict[str, dict[int, Message]] = defaultdict(dict)
        self.tracks = {one(track, "uuid"): track for _, track in self.all("track_descriptor")}
        self.state_ns: dict[int, Counter[str]] = defaultdict(Counter)  # by tid
        self.wakers: Counter[tuple[int, int]] = Counter()  # waker and woken
        self.creators: dict[int, int] = {}
        self.intern()
        self.schedule()

    def all(self, key: str) -> list[tuple[int, Message]]:
        """By time, and within a moment as in the file."""
        return sorted(((one(packet, "timestamp", 0), one(packet, key))
                       for packet in self.packets if key in packet), key=lambda item: item[0])

    def intern(self) -> None:
        is_clear = False
        for packet in self.packets:
            is_clear |= bool(one(packet, "sequence_flags", 0) & 1)
            for table, items in one(packet, "interned_data", {}).items():
                assert is_clear
                for item in items:
                    assert one(item, "iid") not in {0, *self.interned[table]}
                    self.interned[table][one(item, "iid")] = item

    def text(self, table: str, iid: int) -> bytes:
        text: bytes = one(self.interned[table][iid], "str")
        return text

    def functions(self, stack: int) -> list[str]:
        """Outermost first."""
        return [self.text("function_names",
                          one(self.interned["frames"][frame], "function_name_id")).decode()
                for frame in self.interned["callstacks"][stack]["frame_ids"]]

    def schedule(self) -> None:
        events = sorted(((one(event, "timestamp"), one(bundle, "cpu"), event)
                         for _, bundle in self.all("ftrace_events")
                         for event in bundle.get("event", [])), key=lambda item: item[:2])
        on_cpu: dict[int, int] = {}
        states: dict[int, tuple[str, int]] = {}

        def enter(tid: int, state: str, now: int) -> None:
            if tid in states:
                self.state_ns[tid][states[tid][0]] += now - states[tid][1]
            if tid:
                states[tid] = state, now

        for now, cpu, event in events:
            if switch := one(event, "sched_switch"):
                before, after = one(switch, "prev_pid"), one(switch, "next_pid")
                assert on_cpu.get(cpu, before) == before, "mismatched_sched_switch_tids"
                enter(before, STATES[one(switch, "prev_state")], now)
                enter(after, "Running", now)
                on_cpu[cpu] = after
            elif waking := one(event, "sched_waking"):
                tid = one(waking, "pid")
                assert states[tid][0] not in ("R", "Running"), "a spurious wake-up"
                enter(tid, "R", now)
                self.wakers[one(event, "pid"), tid] += 1
            else:
                tid = one(one(event, "task_newtask"), "pid")
                self.creators[tid] = one(event, "pid")
                enter(tid, "R", now)
        # A state that is still open is drawn up to the trace's end.
        end = max(events[-1][0], self.all("track_event")[-1][0])
        for tid in states:
            enter(tid, "", end)

    def items(self, track_name: str) -> list[tuple[int, Message]]:
        (uuid,) = [uuid for uuid, track in self.tracks.items()
                   if one(track, "name") == track_name.encode()]
        return [item for item in self.all("track_event") if one(item[1], "track_uuid") == uuid]

    def slices(self, track_name: str) -> list[tuple[int, int, Message]]:
        """Of a track on which none nest."""
        items = self.items(track_name)
        assert [one(item, "type") for _, item in items] == (
            ["TYPE_SLICE_BEGIN", "TYPE_SLICE_END"] * (len(items) // 2))
        return [(start, end, item) for (start, item), (end, _) in zip(items[::2], items[1::2])]

    def flows(self) -> list[tuple[int, int]]:
        """The tids that each one joins."""
        starts, joined = {}, []
        for _, item in self.all("track_event"):
            tid = one(one(self.tracks[one(item, "track_uuid")], "thread", {}), "tid")
            starts.update({flow: tid for flow in item.get("flow_ids", [])})
            joined += [(starts.pop(flow), tid) for flow in item.get("terminating_flow_ids", [])]
        assert not starts
        return joined
