import type { Fault } from "../api/types";

/** Each deliberate bug, with a small program on which it gives a wrong answer. */
export const FAULTS: Record<Fault, { title: string; detail: string; program: string }> = {
  overwrite: {
    title: "Overwrite instead of add",
    detail: "A contribution replaces the running gradient, so the last one wins.",
    program: "x = 3\ny = x * x + x",
  },
  wrong_order: {
    title: "Go in the wrong order",
    detail: "A node passes its gradient on at its first visit, before it is complete.",
    program: "x = 3\na = x * x\nb = 2 * a\ny = a + b",
  },
  relu_no_mask: {
    title: "Forget relu’s mask",
    detail: "relu passes its gradient back even where its input was negative.",
    program: "x = [-2, 3]\nh = relu(x)\ny = sum(h)",
  },
  swap_operands: {
    title: "Swap a product’s factors",
    detail: "Each factor gets the gradient that was meant for the other.",
    program: "a = 2\nb = 5\ny = a * b",
  },
  mean_unbroadcast: {
    title: "Average a broadcast",
    detail: "A broadcast gradient is averaged back instead of summed.",
    program: "X = const([[1, 2], [3, 4], [5, 6]])\nb = [10, 20]\nh = X + b\ny = sum(h)",
  },
  no_zero_grad: {
    title: "Forget to zero the gradients",
    detail: "In training, gradients pile up from step to step.",
    program: "w = 3\nloss = (w - 1) ^ 2",
  },
};
