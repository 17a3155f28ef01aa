import type { ComponentChildren } from "preact";
import type { ApiError } from "../api/client";
import { soughtSpan } from "../state/store";
import { Prose } from "./Prose";

interface Props {
  error: ApiError;
  hideHint?: boolean;
  children?: ComponentChildren;
}

export function ErrorMessage(props: Props) {
  const { span, message, hint } = props.error;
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
      {hint && !props.hideHint && (
        <p class="hint">
          <Prose text={hint} />
        </p>
      )}
      {props.children}
    </div>
  );
}
