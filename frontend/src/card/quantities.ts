/** The arrays that a step's formula reads and gives. */
import type { Schemas, Step } from "../api/types";
import type { Timeline } from "../state/timeline";
import { calledName } from "../ui/format";
import type { Density } from "./fit";

export type Working = Schemas["Working"] | Schemas["StepRule"];
export type Operand = Schemas["Operand"];

/** A number or an array on a card. */
export interface Quantity {
  numbers: unknown;
  shape: number[];
  kind: "value" | "gradient";
  label: string;
  isTyped?: boolean;
  isNoise?: boolean | undefined;
  isTurned?: boolean;
  /** Where the graph keeps a picture of the whole array: its node, and which of that node's. */
  pictured?: [node: number, which: number] | undefined;
}

/** What every part of a card is drawn from. */
export interface CardProps {
  step: Step;
  node: Schemas["Node"];
  timeline: Timeline;
  at: number;
  density: Density;
}

export function quantityOf(operand: Operand, working: Working, { timeline, at }: CardProps) {
  const { part } = operand;
  const made = working.parts?.[operand.of_parts ?? -1];
  const node = timeline.trace.nodes[operand.node];
  const { total, received } = timeline.gradient(operand.node, at);
  const quantity: Quantity = {
    numbers: part === "gradient" ? total : node?.[part],
    shape: node?.shape ?? [],
    kind: part === "value" ? "value" : "gradient",
    label: part === "value" ? calledName(node) : `${part} of ${calledName(node)}`,
    isTyped: part === "value" && node?.inputs.length === 0,
    isNoise: part === "gradient" && node?.noise,
    pictured: [operand.node, { value: 0, tangent: 1, gradient: received }[part]],
  };
  if (!made) return quantity;
  const kind = made.is_derivative ? "gradient" : "value";
  return { numbers: made.value, shape: made.shape, kind, label: made.name } satisfies Quantity;
}

/** Tells one operand's array from the others of its step. */
export const keyOf = ({ node, part, of_parts }: Operand) => `${node} ${part} ${of_parts}`;
