"""Room for the interpreter to recurse as deep as the limits let a program go."""

import sys
import threading
from collections.abc import Callable

# Deep enough for 200 nested calls that each hold a long expression. The stack is reserved, not
# used, and has room for every frame to pass through C.
RECURSION_LIMIT = 50_000
STACK_BYTES = 128 * 1024 * 1024


def start_with_deep_stack(work: Callable[[], object]) -> threading.Thread:
    """Starts `work` on a new thread, since only a new thread's stack can be sized."""
    sys.setrecursionlimit(RECURSION_LIMIT)
    threading.stack_size(STACK_BYTES)
    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    return thread
