"""A run of real PyTorch as a run of ours. Only the modules in here import `torch`.

    PyTorch ─▶ recorder ─▶ mirror ─▶ graph ─▶ passes ─▶ transcript ─▶ Run ─▶ agreement
                  │          │                              │
                misuse     stack                     recipes, foreign

While the user's code runs, calls are only written down. The tape is made afterwards, from the one
backward pass that was asked for.
"""
