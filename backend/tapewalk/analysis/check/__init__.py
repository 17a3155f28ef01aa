"""The gradient check. Read in this order:

1. `differences`  one slope by central differences, and how far it can be trusted
2. `gradients`    every element of every input, beside the gradient that the program gave
3. `rules`        one operation at a time, to name a wrong rule
4. `verdicts`     who is to blame, or else why the two may differ
5. `report`       all of them in turn
"""
