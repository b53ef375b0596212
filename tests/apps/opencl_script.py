"""OpenCL through pyopencl. The argument names one of the functions below."""

import os
import signal
import sys
import time

import numpy as np
import pyopencl as cl

import frametap

context = cl.create_some_context(interactive=False)
program = cl.Program(
    context,
    """
    void churn(global uint* out, uint rounds) {
      uint value = 3;
      for (uint left = rounds; left != 0; --left) value = value * value + left;
      *out = value;
    }
    kernel void light(global uint* out, uint rounds) { churn(out, rounds); }
    kernel void heavy(global uint* out, uint rounds) { churn(out, rounds); }
    """,
).build()
light, heavy = program.light, program.heavy
out = cl.Buffer(context, cl.mem_flags.READ_WRITE, 1 << 20)


def launch(queue, kernel, rounds, **options):
    return kernel(queue, (1,), (1,), out, np.uint32(rounds), **options)


def attempt(question):
    try:
        return question()
    except cl.Error as error:
        return error.code


def asks():
    """Prints all that could show that its queue is profiled."""
    for properties in (0, cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE):
        queue = cl.CommandQueue(context, properties=properties)
        gate = cl.UserEvent(context)
        event = launch(queue, light, 1000, wait_for=[gate])
        print(queue.properties, attempt(lambda queue=queue: queue.get_info(0x1098)), event.reference_count)
        gate.set_status(cl.command_execution_status.COMPLETE)
        result = np.zeros(1, np.uint32)
        cl.enqueue_copy(queue, result, out, wait_for=[event])
        queue.finish()
        time.sleep(0.1)
        print(result, event.reference_count, queue.reference_count)
        del queue
        print(attempt(lambda event=event: event.profile.end))


def times():
    """Prints the driver's own time for each kernel."""
    queue = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
    events = [launch(queue, heavy, 100_000 * round) for round in range(1, 11)]
    queue.finish()
    print(*(event.profile.end - event.profile.start for event in events))


def steps():
    """A loop that only computes, and whose 30th step has twenty times the work."""
    queue = cl.CommandQueue(context)
    for kernel in (light, heavy):
        launch(queue, kernel, 1).wait()
    for step in range(1, 61):
        launch(queue, light, 200_000)
        launch(queue, heavy, 100_000_000 if step == 30 else 5_000_000)
        queue.finish()
        if "marked" in sys.argv:
            frametap.frame_mark()


def killed():
    queue = cl.CommandQueue(context)
    launch(queue, light, 1).wait()
    gate = cl.UserEvent(context)
    for _ in range(3):
        launch(queue, light, 1, wait_for=[gate])
    os.kill(os.getpid(), signal.SIGKILL)


globals()[sys.argv[1]]()
