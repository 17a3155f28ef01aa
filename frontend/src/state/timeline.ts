import type { Step, Trace } from "../api/types";

/** What is known of a node's gradient after some step. */
interface RunningGradient {
  /** The sum so far. Undefined until something arrives, which is not the same as 0. */
  total: unknown;
  /** With a fault on, what the sum so far should be. Undefined where it is right. */
  correct: unknown;
  /** How many contributions have arrived, of how many in all. The seed counts as one. */
  received: number;
  expected: number;
}

/** The node whose gradient a step changes. */
export const receiverOf = (step: Step): number | undefined =>
  step.kind === "seed" ? step.node : step.target;

export const forwardEndOf = ({ steps }: Trace) =>
  steps.findLastIndex((step) => step.kind === "forward");

/**
 * A trace, indexed once, so that what is shown is a pure function of the step number.
 * "At step s" means that steps[0] to steps[s] have happened. No lookup replays the steps.
 */
export class Timeline {
  /** The index of the last step before the backward pass. */
  readonly forwardEnd: number;
  private readonly computedAt: number[];
  private readonly arrivals: number[][];
  /** For a checkpointed value: the steps that drop it and that compute it again, in turn. */
  private readonly gaps = new Map<number, number[]>();
  private readonly edges = new Map<string, number>();

  constructor(readonly trace: Trace) {
    this.computedAt = trace.nodes.map(() => Infinity);
    this.arrivals = trace.nodes.map(() => []);
    trace.steps.forEach((step, index) => {
      const receiver = receiverOf(step);
      if (step.kind === "forward") this.computedAt[step.node] = index;
      const turning = step.kind === "recompute" && this.isDropped(step.node, index);
      for (const node of [...(turning ? [step.node] : []), ...(step.dropped ?? [])]) {
        this.gaps.set(node, [...(this.gaps.get(node) ?? []), index]);
      }
      if (receiver !== undefined) this.arrivals[receiver]?.push(index);
      if (step.kind === "backward") this.edges.set(`${step.node}:${step.operand}`, index);
    });
    this.forwardEnd = forwardEndOf(trace);
  }

  /** Whether the node's value, and in forward mode its tangent, is known. */
  hasValue(node: number, at: number): boolean {
    return (this.computedAt[node] ?? Infinity) <= at && !this.isDropped(node, at);
  }

  /** Whether a checkpoint has let go of the node's value, and not yet computed it again. */
  isDropped(node: number, at: number): boolean {
    return countUpTo(this.gaps.get(node) ?? [], at) % 2 === 1;
  }

  isRecomputed(node: number): boolean {
    return (this.gaps.get(node)?.length ?? 0) > 1;
  }

  gradient(node: number, at: number): RunningGradient {
    const arrivals = this.arrivals[node] ?? [];
    const received = countUpTo(arrivals, at);
    const last = this.trace.steps[arrivals[received - 1] ?? -1];
    return {
      total: last?.total,
      correct: last?.correct_total,
      received,
      expected: arrivals.length,
    };
  }

  /** The indices of the steps that have brought the node a contribution, in order. */
  received(node: number, at: number): number[] {
    const arrivals = this.arrivals[node] ?? [];
    return arrivals.slice(0, countUpTo(arrivals, at));
  }

  /** The step that carried a contribution from `node` to its input number `operand`, once taken. */
  edge(node: number, operand: number, at: number): Step | undefined {
    const index = this.edges.get(`${node}:${operand}`) ?? Infinity;
    return index <= at ? this.trace.steps[index] : undefined;
  }

  /** The steps in which the node's rule runs, taken or not. */
  edgesFrom(node: number): Step[] {
    const inputs = this.trace.nodes[node]?.inputs ?? [];
    return inputs.flatMap((_, operand) => this.edge(node, operand, Infinity) ?? []);
  }
}

function countUpTo(ascending: number[], limit: number): number {
  let [low, high] = [0, ascending.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((ascending[middle] ?? Infinity) <= limit) low = middle + 1;
    else high = middle;
  }
  return low;
}
