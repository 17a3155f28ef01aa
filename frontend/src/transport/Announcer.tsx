import { currentStep, mode, trace } from "../state/store";
import { receiverOf } from "../state/timeline";
import { madeBy } from "../tape/labels";
import { calledName, formatBrief } from "../ui/format";
import { position } from "./moves";

/** Says each step in words, for screen readers. */
export function Announcer() {
  const step = currentStep.value;
  const nodes = trace.value?.nodes ?? [];
  const node = nodes[step?.node ?? -1];
  const receiver = step && nodes[receiverOf(step) ?? -1];
  const sentences = step &&
    node && [
      `${position.value}.`,
      step.rule?.sentence,
      !receiver &&
        `${calledName(node)}, ${madeBy(node)}, is ${formatBrief(node.value, node.shape)}.`,
      mode.value === "forward" &&
        node.tangent != null &&
        `Its tangent is ${formatBrief(node.tangent, node.shape)}.`,
      step.contribution != null && `It sends ${formatBrief(step.contribution, receiver?.shape)}.`,
      receiver &&
        step.total != null &&
        `The gradient of ${calledName(receiver)} is now ${formatBrief(step.total, receiver.shape)}.`,
    ];
  return (
    <p class="visually-hidden announcer" aria-live="polite" aria-atomic="true">
      {sentences?.filter(Boolean).join(" ")}
    </p>
  );
}
