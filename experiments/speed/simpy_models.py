"""The benchmark models on SimPy. Takes and prints what benchmark.hpp describes."""

import random
import sys
import time
from collections.abc import Generator

import simpy

LOAD = 0.9
TIMERS = 10_000

Steps = Generator[simpy.Event, float, None]


def queue(count: int) -> float:
    environment = simpy.Environment()
    arrivals = simpy.Store(environment)
    total = 0.0

    def source() -> Steps:
        for _ in range(count):
            yield environment.timeout(random.expovariate(LOAD))
            arrivals.put(environment.now)

    def server() -> Steps:
        nonlocal total
        for _ in range(count):
            arrival = yield arrivals.get()
            yield environment.timeout(random.expovariate(1))
            total += environment.now - arrival

    environment.process(source())
    environment.process(server())
    environment.run()
    return total / count


def timers(count: int) -> float:
    environment = simpy.Environment()
    timeouts = iter(range(count))
    total = 0.0

    def sleeper() -> Steps:
        nonlocal total
        for _ in timeouts:
            start = environment.now
            yield environment.timeout(random.expovariate(1))
            total += environment.now - start

    for _ in range(TIMERS):
        environment.process(sleeper())
    environment.run()
    return total / count


if __name__ == "__main__":
    random.seed(1)
    began = time.perf_counter()
    mean = {"queue": queue, "timers": timers}[sys.argv[1]](int(sys.argv[2]))
    print(time.perf_counter() - began, mean)
