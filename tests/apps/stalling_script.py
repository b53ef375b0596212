"""Stalls in every tenth frame, in another way each time. The tests find the lines at fault by their comments."""

import os
import sys
import threading
import time
import zlib

import frametap

NOISE = os.urandom(50_000)


def for_ms(length):
    end = time.thread_time() + length / 1000
    return iter(lambda: time.thread_time() < end, False)


def draw():
    for _ in for_ms(2):
        sum(range(2000))


def physics():
    for _ in for_ms(40):
        max(range(20_000))  # physics


def save():
    for _ in for_ms(40):
        zlib.compress(NOISE)  # save


def wait():
    time.sleep(0.04)  # wait


def größe(_item):
    for _ in for_ms(40):
        max(range(20_000))  # größe


def order():
    sorted([1], key=größe)


def descend(depth=400):
    return descend(depth - 1) if depth else physics()


def play():
    for frame in range(1, 56):
        draw()
        if frame % 10 == 0:
            [physics, save, wait, order, descend][frame // 10 - 1]()
        frametap.frame_mark()


if "thread" in sys.argv:
    threading.Thread(target=play).start()
elif "fork" in sys.argv and os.fork() != 0:
    os.wait()
else:
    play()
