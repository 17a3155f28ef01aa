import { useMemo } from "preact/hooks";
import type { Schemas } from "../api/types";
import { useReply } from "../api/useReply";
import { kept } from "../state/kept";
import { mode, setOptions, trace } from "../state/store";
import { cellName, flatten, sizeOf } from "../ui/arrays";
import { count } from "../ui/format";
import { Answered, NeedsInput, ViewNotes } from "./Answered";
import { HeatMap, type Matrix } from "./HeatMap";
import { passRequest } from "./request";

type Reply = Schemas["JacobianReply"] | Schemas["HessianReply"];

const MOST_CELLS = 100_000;
const ROUTES = { jacobian: "Jacobian", hessian: "Hessian" };
const route = kept("matrix", "jacobian", Object.keys(ROUTES));

export function Jacobian() {
  const request = passRequest.value;
  const { forward: columns = 0, reverse: outputs = 0 } = trace.value?.passes ?? {};
  const rows = route.value === "hessian" ? columns : outputs;
  const tooBig = request !== null && rows * columns > MOST_CELLS;
  const answer = useReply<Reply>(route.value, tooBig ? null : request);
  if (request && !trace.value?.inputs?.length) return <NeedsInput />;
  return (
    <div class="stack">
      <div class="row">
        {Object.entries(ROUTES).map(([id, title]) => (
          <button
            key={id}
            type="button"
            aria-pressed={id === route.value}
            onClick={() => (route.value = id)}
          >
            {title}
          </button>
        ))}
        <span class="muted">{route.value === "hessian" ? "Second" : "First"} derivatives</span>
      </div>
      {tooBig ? (
        <>
          <p>
            This matrix has {count(rows, "row")} and {count(columns, "column")}: too many to draw.
          </p>
          <PassCounts forward={columns} reverse={rows} />
        </>
      ) : (
        <Answered answer={answer}>{(reply) => <Filled reply={reply} />}</Answered>
      )}
    </div>
  );
}

function Filled({ reply }: { reply: Reply }) {
  const matrix = useMemo(() => asMatrix(reply), [reply]);
  const by = mode.value === "forward" ? "column" : "row";
  const [rows, columns] = [matrix.rows.length, matrix.columns.length];
  return (
    <>
      <PassCounts {...reply.passes} />
      <HeatMap key={`${matrix.title} ${by} ${rows} ${columns}`} matrix={matrix} by={by} />
      <ViewNotes notes={reply.notes} />
    </>
  );
}

function PassCounts(passes: Schemas["Passes"]) {
  const forward = mode.value === "forward";
  const [own, other] = forward
    ? (["forward", "reverse"] as const)
    : (["reverse", "forward"] as const);
  const line = { forward: "column", reverse: "row" };
  return (
    <p>
      Each {own} pass fills a {line[own]}:{" "}
      <strong class="unbroken">{count(passes[own], "pass", "passes")}</strong>.{" "}
      <button
        type="button"
        class="link"
        onClick={() => setOptions({ mode: forward ? undefined : "forward" })}
      >
        In {other} mode
      </button>{" "}
      each fills a {line[other]}:{" "}
      <strong class="unbroken">{count(passes[other], "pass", "passes")}</strong>.
    </p>
  );
}

/** All the reply's blocks as one matrix, with every array laid out in reading order. */
function asMatrix(reply: Reply): Matrix {
  const inputs = Object.entries(reply.shapes);
  const names = (name: string, shape: number[]) =>
    Array.from({ length: sizeOf(shape) }, (_, element) => cellName(name, shape, element));
  const rowsOf = (shape: number[], blocks: Record<string, unknown> = {}) => {
    const flat = inputs.map(([name, shape]) => [flatten(blocks[name]), sizeOf(shape)] as const);
    return Array.from({ length: sizeOf(shape) }, (_, row) =>
      flat.flatMap(([cells, width]) => cells.slice(row * width, (row + 1) * width)),
    );
  };
  const columns = inputs.flatMap(([name, shape]) => names(name, shape));
  if ("hessian" in reply) {
    const cells = inputs.flatMap(([name, shape]) => rowsOf(shape, reply.hessian[name]));
    return { title: "Hessian", rows: columns, columns, cells };
  }
  const { name, shape } = reply.output;
  return {
    title: "Jacobian",
    rows: names(name, shape),
    columns,
    cells: rowsOf(shape, reply.jacobian),
  };
}
