"""Servers, clocks and tables for the benchmarks."""

import http.client
import json
import os
import select
import socket
import statistics
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress

import psutil
from platformdirs import user_cache_path

HOME = user_cache_path("tokenprism-benchmarks")
COMMAND = [sys.executable, "-m", "tokenprism", "--home", str(HOME)]
KB, MB = 1_000, 1_000_000
_SCRATCH = bytearray(MB)
ENGINES = ("llama3", "tekken", "mistral-v1", "gpt2", "bert-base-uncased", "t5")


class Client:
    """One kept-alive connection. A timed answer is read, but not kept or parsed."""

    def __init__(self, port):
        self.connection = http.client.HTTPConnection("127.0.0.1", port, timeout=300)

    def send(self, path, body=None, method=None, kind="application/json"):
        self.connection.request(method or ("POST" if body else "GET"), path, body, {"Content-Type": kind})
        self.response = self.connection.getresponse()

    def call(self, path, body=None, method=None):
        self.send(path, body, method)
        return self.response.read()

    def status(self, path, body=None, kind="application/json"):
        self.send(path, body, kind=kind)
        while self.response.readinto(_SCRATCH):
            pass
        return self.response.status

    def time(self, path, fields=None):
        body = fields and json.dumps(fields, ensure_ascii=False).encode()
        if self.connection.sock and select.select([self.connection.sock], [], [], 0)[0]:
            self.connection.close()  # the server has closed it
        if self.connection.sock is None:
            self.connection.connect()
        start = time.perf_counter()
        self.send(path, body)
        assert self.response.status < 300, self.response.read()[:300]
        while self.response.readinto(_SCRATCH):
            pass
        return (time.perf_counter() - start) * 1000


@contextmanager
def serving(argv, ready="/healthz"):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    process = psutil.Popen([*argv, "--port", str(port)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    process.port = port
    try:
        for _ in range(6000):
            with suppress(OSError, http.client.HTTPException):
                (client := Client(port)).call(ready)
                if client.response.status == 200:
                    break
            time.sleep(0.01)
        yield process
    finally:
        process.terminate()
        process.wait()


def tokenprism(*arguments, ready="/tokenize?text=a"):
    return serving([*COMMAND, *arguments], ready)


def megabytes(process):
    return sum(each.memory_info().rss for each in (process, *process.children(recursive=True))) / MB


@contextmanager
def watching_memory(process):
    """Gives a list that fills with readings in MB."""
    readings, done = [megabytes(process)], threading.Event()

    def watch():
        while not done.wait(0.05):
            with suppress(psutil.Error):  # a process has just ended
                readings.append(megabytes(process))

    (watcher := threading.Thread(target=watch)).start()
    try:
        yield readings
    finally:
        done.set()
        watcher.join()


def clock(function, *arguments, **options):
    start = time.perf_counter()
    function(*arguments, **options)
    return (time.perf_counter() - start) * 1000


def medians(rounds, make_input, *contenders):
    """Each contender gets the same fresh input in each round, after one round to warm up."""
    times = [[contender(given) for contender in contenders] for given in (make_input() for _ in range(rounds + 1))]
    return [statistics.median(column) for column in zip(*times[1:], strict=True)]


def rounds_for(size):
    return 200 if size <= KB else 15 if size <= 100 * KB else 5 if size <= MB else 1


def label(size):
    return f"{size / MB:.0f} MB" if size >= MB else f"{size // KB} KB"


def ms(value):
    return f"{value:,.0f}" if value >= 20 else f"{value:.1f}" if value >= 2 else f"{value:.2f}"


def ratio(value, yardstick):
    return f"{value / yardstick:.1f}x"


def table(title, *heads):
    print(f"\n### {title}\n\n| {' | '.join(heads)} |\n|{'---|' * len(heads)}", flush=True)


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def hardware():
    return f"{os.cpu_count()} cores, {psutil.virtual_memory().total / 2**30:.0f} GiB, Python {sys.version.split()[0]}"
