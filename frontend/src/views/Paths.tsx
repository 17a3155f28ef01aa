import { useEffect, useState } from "preact/hooks";
import type { Schemas } from "../api/types";
import { useReply } from "../api/useReply";
import { kept } from "../state/kept";
import { error, litEdges, trace } from "../state/store";
import { outputName, shownName } from "../tape/labels";
import { shapeOf } from "../ui/arrays";
import { calledName, count, formatBrief, formatNumber } from "../ui/format";
import { Grid } from "../ui/Grid";
import { Answered, NeedsInput } from "./Answered";
import { passRequest } from "./request";

type Reply = Schemas["PathsReply"];
type Path = Schemas["Path"];

const MOST_PIECES = 9;
const MOST_DIGITS = 30;
const chosenInput = kept("pathsFrom", "");

export function Paths() {
  const names = trace.value?.inputs?.map(({ name }) => name) ?? [];
  const input = names.includes(chosenInput.value) ? chosenInput.value : names[0];
  const request = passRequest.value;
  const answer = useReply<Reply>("paths", request && input ? { ...request, input } : null);
  if (request && !input) return <NeedsInput />;
  return (
    <div class="stack">
      {names.length > 1 && !error.value && (
        <label class="row">
          From the input
          <select
            value={input}
            onChange={(event) => (chosenInput.value = event.currentTarget.value)}
          >
            {names.map((name) => (
              <option key={name} value={name}>
                {shownName(name)}
              </option>
            ))}
          </select>
        </label>
      )}
      <Answered answer={answer}>
        {(reply) => <PathList key={reply.input} reply={reply} faulty={Boolean(request?.fault)} />}
      </Answered>
    </div>
  );
}

function PathList({ reply, faulty }: { reply: Reply; faulty: boolean }) {
  const { paths } = reply;
  const [input, output] = [shownName(reply.input), outputName() || reply.output];
  const [chosen, choose] = useState(0);
  const [pointed, point] = useState<number | null>(null);
  const lit = paths[pointed ?? chosen];
  useEffect(() => {
    litEdges.value = lit?.edges ?? [];
    return () => {
      litEdges.value = [];
    };
  }, [lit]);

  if (reply.count === "0") {
    return (
      <p>
        <strong>No path</strong> carries a gradient from {output} back to {input}, so {input} is not
        reached.
      </p>
    );
  }
  const unlisted = BigInt(reply.count) - BigInt(paths.length);
  const hasMatrices = paths.some(({ edges }) => edges.some(({ local }) => local === null));
  return (
    <>
      <p>
        <strong>{countOf(BigInt(reply.count), "path")}</strong>{" "}
        {reply.count === "1" ? "leads" : "lead"} from {input} to {output}. The backward pass adds up
        the paths of all inputs in <strong>{count(reply.backward_steps, "step")}</strong>.
      </p>
      <table class="paths" aria-label="Paths">
        <thead>
          <tr>
            <th>path, and its local derivatives</th>
            <th class="numeric">product</th>
          </tr>
        </thead>
        <tbody>
          {paths.map((path, at) => (
            <tr
              key={at}
              class={path === lit ? "lit" : undefined}
              onPointerEnter={() => point(at)}
              onPointerLeave={() => point(null)}
            >
              <td>
                <button
                  type="button"
                  aria-current={at === chosen}
                  onClick={() => choose(at)}
                  onFocus={() => choose(at)}
                >
                  <span class="route">{route(input, path)}</span>{" "}
                  <span>{factors(path, reply)}</span>
                </button>
              </td>
              <Product value={path.product} />
            </tr>
          ))}
        </tbody>
        {/* Two matrices held at the bottom would cover the rows. */}
        <tfoot class={shapeOf(reply.total).length > 1 ? undefined : "held"}>
          <tr>
            <th scope="row">
              {unlisted ? `Sum of these, without the ${countOf(unlisted, "other")}` : "Sum"}
            </th>
            <Product value={reply.total} />
          </tr>
          <tr>
            <th scope="row">
              Gradient of {input}, by the backward pass{faulty && " with its bug"}
            </th>
            <Product value={reply.gradient} />
          </tr>
        </tfoot>
      </table>
      {hasMatrices && (
        <p class="caption">
          J is a local derivative that is a whole matrix, a Jacobian. Such a path stands for all the
          ways through its arrays’ elements, and its product is a product of matrices.
        </p>
      )}
    </>
  );
}

function Product({ value }: { value: unknown }) {
  return (
    <td class="numeric gradient">
      {shapeOf(value).length ? (
        <Grid value={value} kind="gradient" limit={3} />
      ) : (
        formatBrief(value)
      )}
    </td>
  );
}

function countOf(number: bigint, noun: string): string {
  const digits = String(number);
  const rough = `about ${digits[0]}.${digits.slice(1, 4)}e${digits.length - 1}`;
  const written = digits.length > MOST_DIGITS ? rough : number.toLocaleString("en");
  return `${written} ${noun}${number === 1n ? "" : "s"}`;
}

/** The paths that are listed differ near the input, so that end is kept. */
function shortened(pieces: string[]): string[] {
  return pieces.length > MOST_PIECES ? [...pieces.slice(0, 6), "…", ...pieces.slice(-1)] : pieces;
}

/** Where a node takes the same input twice, the names alone would not tell two paths apart. */
function route(input: string, { edges }: Path): string {
  const names = edges.map(({ node, operand }) => {
    const name = calledName(trace.value?.nodes[node]);
    const inputs = trace.value?.nodes[node]?.inputs ?? [];
    if (inputs.filter((id) => id === inputs[operand]).length < 2) return name;
    return `${name} (${inputs.length > 2 ? `input ${operand + 1}` : ["left", "right"][operand]})`;
  });
  return shortened([input, ...names]).join(" → ");
}

function factors({ edges }: Path, { seed }: Reply): string {
  const written = (value: unknown) => formatNumber(value).replace(/^(−.*|.*j)$/, "($1)");
  const locals = edges.map(({ local }) => (local === null ? "J" : written(local)));
  const seeds = seed === 1 && edges.length ? [] : [seed === null ? "seed" : written(seed)];
  return shortened([...locals, ...seeds]).join(" × ");
}
