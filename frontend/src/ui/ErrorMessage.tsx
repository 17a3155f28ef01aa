import type { ComponentChildren } from "preact";
import { retryNow } from "../api/retries";
import type { Span } from "../api/types";
import { soughtSpan } from "../state/store";
import { Prose } from "./Prose";

interface Props {
  error: { message: string; span?: Span | null; hint?: string | null; transient?: boolean };
  /** In place of the error's own. */
  hint?: string | null;
  children?: ComponentChildren;
}

export function ErrorMessage(props: Props) {
  const { span, message } = props.error;
  const { hint = props.error.hint } = props;
  return (
    <div class="callout error stack" role="alert">
      <p>
        {span && (
          <strong>
            <button type="button" class="link" onClick={() => (soughtSpan.value = { ...span })}>
              Line {span.line}
            </button>
            :{" "}
          </strong>
        )}
        <Prose text={message} />
      </p>
      {hint && (
        <p class="hint">
          <Prose text={hint} />
        </p>
      )}
      {props.error.transient && (
        <div class="row">
          <button type="button" onClick={retryNow}>
            Try again
          </button>
        </div>
      )}
      {props.children}
    </div>
  );
}
