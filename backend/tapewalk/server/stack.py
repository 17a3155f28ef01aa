"""Room for the interpreter to recurse as deep as the limits let a program go."""

import sys
import threading
from collections.abc import Callable

# Deep enough for the nested calls that the limits allow a program. The stack is reserved, not
# used, and has room for every frame to pass through C.
RECURSION_LIMIT = 50_000
STACK_BYTES = 128 * 1024 * 1024


def _in_a_large_frame(work: Callable[[], object]) -> None:
    """CPython keeps frames in blocks of 16 KB, and maps and unmaps one each time that a call
    crosses a block's end. A loop at that depth takes twice as long. A frame of just over 512 KB
    gets a block of 1 MB, and leaves the rest of it to the calls that follow."""
    work()


_in_a_large_frame.__code__ = _in_a_large_frame.__code__.replace(co_stacksize=2**16)


def start_with_deep_stack(work: Callable[[], object]) -> threading.Thread:
    """Starts `work` on a new thread, since only a new thread's stack can be sized."""
    sys.setrecursionlimit(RECURSION_LIMIT)
    threading.stack_size(STACK_BYTES)
    thread = threading.Thread(target=_in_a_large_frame, args=[work], daemon=True)
    thread.start()
    return thread
