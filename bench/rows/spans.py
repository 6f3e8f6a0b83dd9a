"""What an event of libwallpath's costs beside one of LTTng-UST's, and whether a flood arrives."""
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from measure import DATA, HERE, Bench, Figure

# As docs/library.md advises for this rate.
SETTINGS = ["WALLPATH_BUFFER_EVENTS=262144", "WALLPATH_DRAIN_EVENTS=4096"]
# Root's session daemon is the machine's, so this runs one of its own as another user.
AS_NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
# A session of that daemon's would otherwise find the program too, and add to its cost.
PRIVATE = ["unshare", "--mount", "sh", "-ec", 'mount -t tmpfs none /run; exec "$@"', "sh"]


@contextmanager
def lttng_daemon(bench: Bench) -> Iterator[list[str]]:
    """Yields the prefix of commands that use it."""
    home = bench.folder / "lttng"
    home.mkdir()
    home.chmod(0o777)
    bench.folder.chmod(0o755)
    prefix = [*PRIVATE, *AS_NOBODY, "env", f"LTTNG_HOME={home}", f"HOME={home}"]
    with subprocess.Popen([*prefix, "lttng-sessiond", "--no-kernel", "--quiet"]) as daemon:
        try:
            while subprocess.run([*prefix, "lttng", "--no-sessiond", "list"],
                                 capture_output=True, check=False).returncode:
                if daemon.poll() is not None:
                    sys.exit("lttng-sessiond did not start")
                time.sleep(0.1)
            yield prefix
        finally:
            daemon.terminate()


def lttng_ns(bench: Bench, prefix: list[str]) -> float:
    lttng = [*prefix, "lttng", "--no-sessiond"]
    bench.run(*lttng, "create", "bench")
    bench.run(*lttng, "enable-channel", "-u", "--subbuf-size=4M", "--num-subbuf=4", "wide")
    bench.run(*lttng, "enable-event", "-u", "-c", "wide", "bench:step")
    # Every event of wallpath's names its thread too.
    bench.run(*lttng, "add-context", "-u", "-c", "wide", "-t", "vtid")
    bench.run(*lttng, "start")
    cost_ns = float(bench.run(*prefix, "./span_cost", "lttng"))
    bench.run(*lttng, "destroy")
    return cost_ns


def figures(bench: Bench) -> Iterator[Figure]:
    built = Path(bench.wallpath).parent / "client"
    bench.compile(HERE / "programs/span_cost.c", f"-I{HERE}/programs",
                  f"-I{HERE.parent}/client/include", str(built / "libwallpath.a"), "-llttng-ust",
                  "-falign-loops=64")
    ways = {"recorded": ["env", *SETTINGS, bench.wallpath, "record", "--"],
            "alone": ["env", *SETTINGS, f"WALLPATH_OUTPUT={DATA}"]}

    def number(*command: str) -> float:
        return float(bench.run(*PRIVATE, *command))

    def flood(way: str) -> tuple[float, float]:
        rate = number(*ways[way], "./span_cost", "paced")
        return rate, bench.ask("info")["quality"]["events_lost"]

    with lttng_daemon(bench) as prefix:
        yield Figure("An enabled event, ns of its thread's CPU time", bench.interleave({
            "LTTng-UST": lambda: lttng_ns(bench, prefix),
            "recorded": lambda: number(*ways["recorded"], "./span_cost", "wallpath"),
            "alone": lambda: number(*ways["alone"], "./span_cost", "wallpath"),
        }), decimals=1, baseline="LTTng-UST")
    yield Figure("A disabled event, ns", bench.interleave({
        "load, branch": lambda: number("./span_cost", "branch"),
        "LTTng-UST": lambda: number("./span_cost", "lttng"),
        "wallpath": lambda: number("./span_cost", "wallpath"),
    }), decimals=2, baseline="load, branch")
    floods = bench.interleave({"recorded": lambda: flood("recorded"),
                               "alone": lambda: flood("alone")})
    yield Figure("Two threads that aim at a million events a second: the rate of each",
                 {way: [rate for rate, _ in rounds] for way, rounds in floods.items()})
    yield Figure("Events lost, of those four million",
                 {way: [lost for _, lost in rounds] for way, rounds in floods.items()})
