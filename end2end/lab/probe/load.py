"""Clients that run transactions, and time them as a pool would."""

import random
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from typing import Any

Connect = Callable[[str], Any]
CLIENTS = 12
OTHER_CLIENTS = 5


@dataclass
class Load:
    # When each borrow ended, and how long it held its connection.
    holds: list[tuple[float, float]] = field(default_factory=list)

    def between(self, start: float, end: float) -> tuple[float, float]:
        """The rate and the mean hold."""
        holds = [hold for ended, hold in self.holds if start <= ended <= end]
        return len(holds) / (end - start), sum(holds) / len(holds)


@contextmanager
def running(connect: Connect, sleep: str) -> Iterator[Load]:
    """Half the borrows are one statement. The others are a transaction with a pause in it."""
    load, stop = Load(), threading.Event()
    statement = f"SELECT {sleep}(0.008) FROM item"

    def client(seed: int) -> None:
        dice = random.Random(seed)
        with closing(connect("app")) as connection:
            cursor = connection.cursor()
            while not stop.wait(dice.expovariate(1 / 0.04)):
                start = time.monotonic()
                if dice.random() < 0.5:
                    cursor.execute(statement)
                else:
                    cursor.execute("BEGIN")
                    cursor.execute(statement)
                    time.sleep(0.015)
                    cursor.execute("COMMIT")
                load.holds.append((time.monotonic(), time.monotonic() - start))

    with ExitStack() as stack:
        for _ in range(OTHER_CLIENTS):
            stack.enter_context(closing(connect("other")))
        for seed in range(CLIENTS):
            thread = threading.Thread(target=client, args=[seed])
            thread.start()
            stack.callback(thread.join)
        stack.callback(stop.set)
        time.sleep(2)
        yield load
