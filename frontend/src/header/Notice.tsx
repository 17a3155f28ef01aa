import { computed } from "@preact/signals";
import { isStarter } from "../session/lessons";
import { openings } from "../session/session";
import { notice } from "../state/notice";
import { view } from "../state/view";

/** Decided as a program opens, so that nothing moves under a hand that is typing. */
const welcoming = computed(() => openings.value > 0 && view === "full" && isStarter.peek());

/** It has a place of its own in the header, so that it never covers anything. */
export function Notice() {
  const { text, undo } = notice.value ?? {};
  return (
    <div class="notice-place" role="status">
      {!text && welcoming.value && (
        <p class="tagline">
          See how gradients are computed. New here? Open the <b>Course</b>.
        </p>
      )}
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
