"""What Python's frames cost a program that does little but switch."""
from collections.abc import Iterator

from measure import Bench, Figure

PING_PONG = """
import queue, threading, time
there, back = queue.SimpleQueue(), queue.SimpleQueue()
echo = lambda: [back.put(item) for item in iter(there.get, 0)]
threading.Thread(target=echo, daemon=True).start()
def descend(depth):
    return descend(depth - 1) if depth else [(there.put(1), back.get()) for _ in range(20000)]
begin = time.perf_counter()
descend(30)
print((time.perf_counter() - begin) * 1000)
"""


def figures(bench: Bench) -> Iterator[Figure]:
    def under(*tracer: str) -> float:
        return float(bench.run(*tracer, "taskset", "-c", "0", "/usr/bin/python3", "-c", PING_PONG))

    times = bench.interleave({
        "none": lambda: under(),
        "wallpath": lambda: under(bench.wallpath, "record", "--"),
        "perf dwarf": lambda: under("perf", "record", "-N", "-o", "perf.data",
                                    "--call-graph=dwarf", "--"),
    })
    yield Figure("Two Python threads passing 20,000 items, ms (perf only samples)", times,
                 baseline="none")
