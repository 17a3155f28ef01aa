import type { TapeNode } from "../api/types";
import { trace } from "../state/store";
import { calledName } from "../ui/format";

/** The API's name for a node, such as `h#2`, as the graph has it: `h₂`. */
export const shownName = (name: string) =>
  calledName(trace.value?.nodes.find((node) => node.name === name)) || name;

/** The output's own name is its variable's, which every round of a loop shares. */
export const outputName = () => calledName(trace.value?.nodes[trace.value.output_node ?? -1]);

/** A node's label, unless that has names such as `v8` which the page does not show. */
export function madeBy(node: TapeNode): string {
  const nodes = trace.peek()?.nodes ?? [];
  const isUnseen = (operand?: TapeNode) =>
    operand && calledName(operand) !== operand.name && node.label.includes(operand.name);
  return node.inputs.some((id) => isUnseen(nodes[id])) ? node.op : node.label;
}

const LONGEST_PATH = 20;

/** Its end is what tells `blocks.0.attention.query.weight` from its neighbours. */
export function shortPath(name: string): string {
  const parts = /^[\w.]+$/.test(name) ? name.split(".") : [name];
  let kept = parts;
  while (kept.length > 2 && kept.join(".").length > LONGEST_PATH) kept = kept.slice(1);
  return kept === parts ? name : `…${kept.join(".")}`;
}
