from tapewalk.engine.basics import broadcast_to_op, sum_to_op
from tapewalk.engine.family import Family

array = Family("array", broadcast_to_op, sum_to_op)
