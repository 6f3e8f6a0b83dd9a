"""scenes.py SCENE: Python programs that print what a profiler should find in them."""
import ctypes
import json
import os
import queue
import sys
import threading
import time
import traceback
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any


def tell(key: str, value: object) -> int:
    """Returns 0, so that it can share a line with the call whose stack it tells."""
    print(json.dumps({key: value}), flush=True)
    return 0


def own_stack() -> object:
    """As Python itself sees it, from the caller outwards."""
    return [[getattr(frame.f_code, "co_qualname", frame.f_code.co_name), frame.f_code.co_filename,
             line] for frame, line in traceback.walk_stack(sys._getframe(1))]


def spin(seconds: float) -> None:
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        for _ in range(2000):
            pass


def nap(key: str) -> None:
    time.sleep(tell(key, own_stack()) or 0.05)


def größe_計算(_: int) -> int:
    nap("stack")
    return 0


class Shop:
    def items(self) -> Iterator[object]:
        yield sorted([1],
                     key=größe_計算)


def recurse(depth: int, then: Callable[[], object]) -> object:
    return recurse(depth - 1, then) if depth else then()


def stack() -> None:
    """Methods, generators, recursion and a callback from C, in a thread."""
    thread = threading.Thread(target=recurse, args=(40, lambda: list(Shop().items())))
    thread.start()
    thread.join()


def deep() -> None:
    sys.setrecursionlimit(10000)
    recurse(3000, lambda: time.sleep(0.05))


def compress(data: bytes) -> None:
    for _ in range(4):
        zlib.compress(data)


def cpu() -> None:
    spin(0.2)
    compress(os.urandom(1 << 20))


def reuse() -> None:
    """Each function is freed before the next is made."""
    addresses = []
    for i in range(30):
        scope: dict[str, Any] = {"time": time}
        exec(compile("\n" * i + f"def made_{i:02}(): time.sleep(0.002)", f"f{i:02}.py", "exec"),
             scope)
        function = scope.pop(f"made_{i:02}")
        addresses.append(id(function.__code__))
        function()
        del function
    tell("reused", len(addresses) - len(set(addresses)))


def fork() -> None:
    if not os.fork():
        time.sleep(tell("child", own_stack()) or 0.001)
        os._exit(0)
    os.wait()


def hog(library: ctypes.PyDLL, done: threading.Event) -> None:
    begin = time.monotonic_ns()
    library.usleep(tell("hog", own_stack()) or 300_000)
    tell("held_ns", time.monotonic_ns() - begin)
    done.set()


def gil_asleep() -> None:
    """A call through PyDLL keeps the GIL."""
    done = threading.Event()
    threading.Thread(target=hog, args=(ctypes.PyDLL(None), done)).start()
    while not done.is_set():
        time.sleep(0.01)


def crunch() -> None:
    while True:
        spin(0.001)


def respond() -> int:
    """Whatever time goes beyond the sleeps is spent on getting the GIL back."""
    begin = time.monotonic_ns()
    for _ in range(40):
        time.sleep(0.001)
    return time.monotonic_ns() - begin


def gil_busy() -> None:
    for _ in range(2):
        threading.Thread(target=crunch, daemon=True).start()
    tell("responding_ns", respond())


def kinds() -> None:
    def later(action: Callable[[], object]) -> threading.Timer:
        timer = threading.Timer(0.04, action)
        timer.start()
        return timer

    lock, event = threading.Lock(), threading.Event()
    semaphore, barrier = threading.Semaphore(0), threading.Barrier(2)
    items: queue.Queue[int] = queue.Queue()
    simple: queue.SimpleQueue[int] = queue.SimpleQueue()
    pool = ThreadPoolExecutor(1)

    def on_lock() -> None:
        lock.acquire()
        later(lock.release)
        lock.acquire()

    def on_event() -> None:
        later(event.set)
        event.wait()

    def on_queue() -> None:
        later(lambda: items.put(1))
        items.get()

    def on_simple_queue() -> None:
        later(lambda: simple.put(1))
        simple.get()

    def on_semaphore() -> None:
        later(semaphore.release)
        semaphore.acquire()

    def on_barrier() -> None:
        later(barrier.wait)
        barrier.wait()

    def on_join() -> None:
        later(int).join()

    def on_future() -> None:
        pool.submit(time.sleep, 0.04).result()

    for wait in (on_lock, on_event, on_queue, on_simple_queue, on_semaphore, on_barrier, on_join,
                 on_future):
        wait()


def parked() -> None:
    sys.stdin.readline(tell("parked", own_stack()) or -1)


def serve() -> None:
    threading.Thread(target=crunch, daemon=True).start()
    parked()


globals()[sys.argv[1]]()
# Joins at exit would take the critical path away from the scene.
os._exit(0)
