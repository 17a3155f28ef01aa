import type { ComponentChildren } from "preact";
import type { ApiError } from "../api/client";

export function ErrorMessage(props: { error: ApiError; children?: ComponentChildren }) {
  const { span, message, hint } = props.error;
  return (
    <div class="callout error stack" role="alert">
      <p>
        {span && <strong>Line {span.line}: </strong>}
        {message}
      </p>
      {hint && <p class="hint">{hint}</p>}
      {props.children}
    </div>
  );
}
