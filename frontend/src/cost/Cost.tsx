import type { Schemas } from "../api/types";
import { useReply } from "../api/useReply";
import { pointedNode, trace } from "../state/store";
import { calledName, count } from "../ui/format";
import { Answered } from "../views/Answered";
import { passRequest } from "../views/request";
import { formatBytes } from "./bytes";
import { MemoryCurve } from "./MemoryCurve";
import "./cost.css";

type Reply = Schemas["CostReply"];

const MOST_LISTED = 8;

/** What a framework would spend on this pass: its memory step by step, and its arithmetic. */
export function Cost() {
  const asked = passRequest.value && { ...passRequest.value, mode: undefined };
  return (
    <Answered answer={useReply<Reply>("cost", asked)}>
      {(cost) => (
        <div class="cost">
          <Summary {...cost} />
          <MemoryCurve cost={cost} />
          <Arithmetic {...cost} />
          <SavedValues {...cost} />
        </div>
      )}
    </Answered>
  );
}

function Summary({ saved_bytes, peak_bytes, without_checkpoints: plain }: Reply) {
  return (
    <p>
      Reverse mode saves <b>{formatBytes(saved_bytes)}</b> for the way back, and holds at most{" "}
      <b>{formatBytes(peak_bytes)}</b> at once.
      {plain &&
        ` Without checkpoints: ${formatBytes(plain.saved_bytes)} and ${formatBytes(plain.peak_bytes)}.`}
    </p>
  );
}

function Arithmetic({ flops, input_numbers: numbers, ...cost }: Reply) {
  const passes = (number: number) => count(number, "pass", "passes");
  const again = flops.recomputed > 0 && `${flops.recomputed.toLocaleString("en")} are recomputed`;
  const rows = [
    { title: "Forward pass", flops: flops.forward, kind: "value" },
    {
      title: "Backward pass",
      flops: flops.backward + flops.recomputed,
      kind: "gradient",
      why: again,
    },
    { title: "Forward mode", flops: cost.forward_mode_flops, why: passes(numbers) },
    { title: "Differences", flops: cost.finite_differences_flops, why: passes(numbers + 1) },
  ];
  const most = Math.max(1, ...rows.map((row) => row.flops));
  const times = (of: number) =>
    `${Number((of / flops.forward).toPrecision(2)).toLocaleString("en")}×`;
  return (
    <table class="arithmetic">
      <caption>Arithmetic operations, for a gradient of {count(numbers, "number")}</caption>
      <tbody>
        {rows.map((row) => (
          <tr key={row.title}>
            <th scope="row">{row.title}</th>
            <td class="numeric">{row.flops.toLocaleString("en")}</td>
            <td class="numeric muted">{flops.forward > 0 && times(row.flops)}</td>
            <td
              class="bar"
              data-kind={row.kind}
              style={{ "--share": `${(100 * row.flops) / most}%` }}
            >
              {row.why}
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function SavedValues({ saved }: Reply) {
  if (saved.length === 0) return <p class="caption">No rule of this program needs a value.</p>;
  const largest = saved.toSorted((a, b) => b.bytes - a.bytes).slice(0, MOST_LISTED);
  return (
    <p class="caption">
      Saved:{" "}
      {largest.map(({ node, name, bytes, indices }, place) => (
        <span
          key={`${node} ${indices}`}
          onPointerEnter={() => (pointedNode.value = node)}
          onPointerLeave={() => (pointedNode.value = null)}
        >
          {place > 0 && ", "}
          {indices && "the indices of "}
          <b>{calledName(trace.value?.nodes[node]) || name}</b> {formatBytes(bytes)}
        </span>
      ))}
      {saved.length > MOST_LISTED && ` and ${saved.length - MOST_LISTED} more`}. A number takes 8
      bytes.
    </p>
  );
}
