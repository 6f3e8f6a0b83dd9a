"""A service that answers small requests, while another thread builds a report."""
import multiprocessing
import sys
import threading
import time


def score(row: int) -> int:
    total = 0
    for column in range(5000):
        total += row * column % 7
    return total


def build_reports() -> None:
    while True:
        for row in range(500):
            score(row)


def handle_request() -> None:
    time.sleep(0.001)  # stands for a quick query to a database


if __name__ == "__main__":
    if "--process" in sys.argv:
        multiprocessing.Process(target=build_reports, daemon=True).start()
    else:
        threading.Thread(target=build_reports, daemon=True).start()
    for _ in range(200):
        handle_request()
