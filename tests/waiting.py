"""Waiting for another thread or process."""

import time

PATIENCE = 120  # seconds; reached only when a test is about to fail


def wait_until(condition, patience=PATIENCE):
    deadline = time.monotonic() + patience
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)
