import { useEffect, useRef, useState } from "preact/hooks";
import { useReply } from "../api/useReply";
import { downloadDrawing } from "../graph/download";
import { downloadWalk } from "../session/walk";
import { canRerun, readOnly } from "../state/home";
import { notation } from "../state/notation";
import { correctPass, request } from "../state/request";
import { settled } from "../state/runner";
import { options, program, stale, trace } from "../state/store";
import { CopyButton } from "../ui/CopyButton";
import { download } from "../ui/download";
import { ErrorMessage } from "../ui/ErrorMessage";
import { Menu, MenuItem } from "../ui/Menu";
import { type Sheet, SolutionChoices } from "./SolutionChoices";

interface Format {
  format: string;
  title: string;
  detail?: string;
  file: string;
}

const CODE: Format[] = [
  {
    format: "numpy",
    title: "NumPy",
    detail: "The backward pass, written out line by line.",
    file: "backward.py",
  },
  { format: "torch", title: "PyTorch", file: "with_torch.py" },
  { format: "jax", title: "JAX", file: "with_jax.py" },
];
const SOLUTIONS: Format[] = [
  { format: "latex", title: "LaTeX", file: "solution.tex" },
  { format: "markdown", title: "Markdown", file: "solution.md" },
];
const DOT: Format = { format: "dot", title: "Graphviz DOT", file: "graph.dot" };

export function ExportMenu() {
  const [chosen, choose] = useState<Format | null>(null);
  const item = (one: Format) => (
    <MenuItem key={one.format} title={one.title} detail={one.detail} onChoose={() => choose(one)} />
  );
  return (
    <>
      <Menu label="Export">
        {!readOnly && (
          <MenuItem
            title="Download the program"
            onChoose={() => download("program.py", program.value)}
          />
        )}
        <MenuItem
          title="Walk in one file"
          detail="This page as HTML, which steps with no server."
          disabled={!trace.value || stale.value || !settled.value}
          onChoose={downloadWalk}
        />
        {canRerun.value && (
          <>
            <h2>As code</h2>
            {CODE.map(item)}
            <h2>As a worked solution</h2>
            {SOLUTIONS.map(item)}
          </>
        )}
        <h2>The drawing</h2>
        {(["svg", "png"] as const).map((kind) => (
          <MenuItem
            key={kind}
            title={`${kind.toUpperCase()} of this step`}
            disabled={!trace.value}
            onChoose={() => downloadDrawing(kind)}
          />
        ))}
        {canRerun.value && item(DOT)}
      </Menu>
      {chosen && <Exported {...chosen} onClose={() => choose(null)} />}
    </>
  );
}

function Exported({ format, title, file, onClose }: Format & { onClose: () => void }) {
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => dialog.current?.showModal(), []);
  // What is taken away is the right backward pass, whichever method or bug is on show.
  const { fault, rules, tangents } = options.value;
  const [sheet, setSheet] = useState<Sheet>({ symbols_only: false, table: false });
  const isSolution = SOLUTIONS.some((solution) => solution.format === format);
  // The one exception: the table of the traces follows forward mode, and then has its tangents.
  const hasTangents = sheet.table && options.value.mode === "forward";
  const mode = hasTangents ? undefined : options.value.mode;
  const asked = {
    ...correctPass(request.value),
    format,
    ...(isSolution && { ...sheet, notation: notation.value }),
    ...(hasTangents && { mode: "forward", tangents }),
  };
  const { reply, error } = useReply<{ text: string }>("export", asked);
  return (
    <dialog ref={dialog} class="panel exported" aria-label={`Export as ${title}`} onClose={onClose}>
      <div class="row">
        <h2>{title}</h2>
        {reply && <CopyButton text={reply.text} />}
        {reply && (
          <button type="button" class="primary" onClick={() => download(file, reply.text)}>
            Download
          </button>
        )}
        <button type="button" aria-label="Close" onClick={() => dialog.current?.close()}>
          ×
        </button>
      </div>
      {isSolution && <SolutionChoices sheet={sheet} onChange={setSheet} />}
      {!hasTangents && (mode || fault || rules) && (
        <p class="callout">
          This is the correct reverse pass
          {fault
            ? ", without the bug that is on"
            : mode
              ? `, not the ${mode} mode that is on show`
              : ", with all the rules loaded"}
          .
        </p>
      )}
      {error ? (
        <ErrorMessage error={error} />
      ) : (
        <textarea
          readOnly
          wrap="off"
          aria-label="Exported text"
          value={reply?.text ?? "Writing…"}
        />
      )}
    </dialog>
  );
}
