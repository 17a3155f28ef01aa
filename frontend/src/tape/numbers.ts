/** A node's numbers at a step, or the words that say why it has none. */

import type { Step } from "../api/types";
import type { Numbers, Shown } from "../graph/readings";
import type { Timeline } from "../state/timeline";

export function valueAt(timeline: Timeline, id: number, at: number): Shown {
  const node = timeline.trace.nodes[id];
  if (!node || !timeline.hasValue(id, at))
    return timeline.isDropped(id, at) ? "dropped" : "not yet";
  return { numbers: node.value, shape: node.shape, norm: node.value_norm };
}

/** Its gradient so far or, in forward mode, its tangent. */
export function derivativeAt(timeline: Timeline, id: number, at: number): Shown {
  const { nodes, steps, output } = timeline.trace;
  const node = nodes[id];
  if (!node) return "";
  const { shape, tangent, grad_norm: norm } = node;
  if ("tangent" in node) {
    if (id > at) return "not yet";
    return tangent === null ? "none" : { numbers: tangent, shape, norm, isTangent: true };
  }
  const { total, received, expected } = timeline.gradient(id, at);
  if (total !== undefined) {
    if (node.noise && received === expected) return { numbers: zeros(total), shape };
    const last = node.truncated ? steps[timeline.received(id, at).at(-1) ?? -1] : undefined;
    return { numbers: total, shape, norm: last?.total_norm };
  }
  if (!node.requires_grad || !("grad" in node)) return "none";
  if (expected > 0) return "not yet";
  // A run that failed part-way says nothing about what it would have reached.
  return output ? "not reached" : "unknown";
}

export function contributionOf(timeline: Timeline, step: Step): Numbers {
  const shape = timeline.trace.nodes[step.target ?? -1]?.shape ?? [];
  if (step.noise) return { numbers: zeros(step.contribution), shape };
  return { numbers: step.contribution, shape, norm: step.contribution_norm };
}

/** Rounding noise is shown as the 0 that it stands for. */
const zeros = (numbers: unknown): unknown => (Array.isArray(numbers) ? numbers.map(zeros) : 0);
