"""Reads a recording by docs/format.md alone, with none of wallpath's code."""
import ctypes
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Event = dict[str, Any]
CHUNK = struct.Struct("<4sHHQQQIIIIII")
SPAN_TYPES = {"span_begin", "span_end", "instant", "counter", "epoch"}


class Payload:
    def __init__(self, data: bytes) -> None:
        self.data, self.at = data, 0

    def number(self) -> int:
        value = shift = 0
        while True:
            byte = self.data[self.at]
            self.at += 1
            value |= (byte & 0x7f) << shift
            shift += 7
            if byte < 0x80:
                return value

    def field(self, kind: int) -> Any:
        value = self.number()
        if kind == 2:
            self.at += value
            return self.data[self.at - value:self.at]
        return (value >> 1) ^ -(value & 1) if kind else value


def chunks(data: bytes) -> Iterator[tuple[int, int, int, int, Payload]]:
    at = 16
    while at < len(data):
        _, kind, codec, _, first_ns, _, stream, count, size, raw_size, crc, _ = CHUNK.unpack_from(
            data, at)
        stored = data[at + CHUNK.size:at + CHUNK.size + size]
        assert zlib.crc32(stored) == crc
        if codec:
            raw = ctypes.create_string_buffer(raw_size)
            ctypes.CDLL("libzstd.so.1").ZSTD_decompress(
                raw, ctypes.c_size_t(raw_size), stored, ctypes.c_size_t(size))
            stored = raw.raw
        yield kind, stream, first_ns, count, Payload(stored)
        at += CHUNK.size + size


def read_events(path: object) -> list[Event]:
    """Every event in time order, each with its `type` and `ns`."""
    schema, events = [], []
    for kind, stream, time_ns, count, payload in chunks(Path(str(path)).read_bytes()):
        while kind == 1 and payload.at < len(payload.data):
            name = payload.field(2).decode()
            schema.append((name, [(payload.field(2).decode(), payload.number())
                                  for _ in range(payload.number())]))
        for _ in range(count):
            name, fields = schema[payload.number()]
            time_ns += payload.number()
            events.append({"type": name, "ns": time_ns, "stream": stream,
                           **{field: payload.field(how) for field, how in fields}})
    return sorted(events, key=lambda event: (event["ns"], event["stream"]))


class Spans:
    """A recording's span events, each with its `scope`, `name` and `by`: its thread's event."""

    def __init__(self, path: object) -> None:
        self.everything = read_events(path)
        self.events: list[Event] = []
        known: dict[tuple[str, int], Event] = {("label", 0): {"scope": b"", "name": b""}}
        for event in self.everything:
            if event["type"] in ("label", "thread", "span_source"):
                known[event["type"], event["id"]] = event
            elif event["type"] in SPAN_TYPES:
                label = known["label", event["label"]]
                event.update(scope=label["scope"].decode(), name=label["name"].decode(),
                             by=known["thread", event["thread"]],
                             of=known["span_source", event["source"]])
                self.events.append(event)
        self.lost = sum(event["count"] for event in self.of_type("loss") if event["is_of_spans"])

    def of_type(self, name: str) -> list[Event]:
        return [event for event in self.everything if event["type"] == name]

    def named(self, name: str) -> list[Event]:
        return [event for event in self.events if event["name"] == name]

    def end_of(self, begin: Event) -> Event:
        end, = (event for event in self.of_type("span_end")
                if (event["source"], event["id"]) == (begin["source"], begin["id"]))
        return end
