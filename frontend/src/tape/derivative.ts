import type { TapeNode } from "../api/types";
import { mode, step, timeline } from "../state/store";

/** A node's gradient, or in forward mode its tangent, at the current step; or why it has none. */
export function derivativeOf(node: TapeNode): { value: unknown } | { missing: string } {
  if (mode.value === "forward") {
    if (!timeline.value?.hasValue(node.id, step.value)) return { missing: "not yet" };
    return node.tangent == null ? { missing: "none" } : { value: node.tangent };
  }
  const { total, expected } = timeline.value?.gradient(node.id, step.value) ?? {};
  if (total !== undefined) return { value: total };
  if (expected) return { missing: "not yet" };
  // A pass that failed part-way says nothing about what it would have reached.
  if (!timeline.value?.trace.output) return { missing: "unknown" };
  return { missing: node.requires_grad ? "not reached" : "none" };
}
