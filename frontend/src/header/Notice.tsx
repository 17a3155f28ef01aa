import { notice } from "../state/notice";

/** It has a place of its own in the header, so that it never covers anything. */
export function Notice() {
  const { text, undo } = notice.value ?? {};
  return (
    <div class="notice-place" role="status">
      {text && (
        <div class={undo ? "notice" : "notice warning"}>
          <span title={text}>{text}</span>
          {undo && (
            <button type="button" class="link" onClick={undo}>
              Undo
            </button>
          )}
          <button type="button" aria-label="Dismiss" onClick={() => (notice.value = null)}>
            ×
          </button>
        </div>
      )}
    </div>
  );
}
