import type { ComponentChildren } from "preact";
import type { Schemas } from "../api/types";
import { shownName } from "../tape/labels";
import { formatNumber, formatShape } from "../ui/format";
import { Prose } from "../ui/Prose";
import { MARKS, review, reviewError, reviewing } from "./review";
import { Headline } from "./Summary";

/**
 * The student's gradients against the true ones. `children` check only Tapewalk's own, so their
 * tick must never be read as a verdict on the student's lines.
 */
export function OwnGradients({ children }: { children: ComponentChildren }) {
  const reply = review.value;
  if (reviewing.value && !reply) return <p class="muted">Working…</p>;
  if (!reply && !reviewError.value) return <>{children}</>;
  const rows = reply?.gradients ?? [];
  // A custom rule has no gradients of its own to list, and the check under it says what is wrong.
  const isOfRules = reply && rows.length === 0;
  return (
    <div class="view stack own-gradients" aria-busy={reviewing.value}>
      <p class={reply?.ok || isOfRules ? undefined : "callout error"}>
        {reply ? (
          <Headline reply={reply} />
        ) : (
          <Prose
            text={`Your own gradient lines were not reviewed. ${reviewError.value?.message}`}
          />
        )}
      </p>
      {rows.length > 0 && (
        <div class="scrolls" tabIndex={0}>
          <table aria-label="Your gradients beside the true ones">
            <thead>
              <tr>
                <th>
                  <span class="visually-hidden">verdict</span>
                </th>
                <th>your gradient</th>
                <th class="numeric">yours</th>
                <th class="numeric">true</th>
              </tr>
            </thead>
            <tbody>
              {rows.map((row) => (
                <Row
                  key={`${row.name} ${row.of}`}
                  {...row}
                  isShared={rows.some((other) => other !== row && other.name === row.name)}
                />
              ))}
            </tbody>
          </table>
        </div>
      )}
      {rows.some(({ index }) => index.length > 0) && (
        <p class="caption">
          Of an array, the element that is furthest off is shown, or else the largest.
        </p>
      )}
      {isOfRules ? (
        children
      ) : (
        <details>
          <summary>How the true gradients were checked</summary>
          {children}
        </details>
      )}
    </div>
  );
}

function Row(row: Schemas["ReviewedGradient"] & { isShared: boolean }) {
  const { sign, words } = MARKS[row.verdict];
  return (
    <tr data-verdict={row.verdict}>
      <td class={`review-mark ${row.verdict}`} title={words}>
        <span aria-hidden="true">{sign}</span>
        <span class="visually-hidden">{words}</span>
      </td>
      <th scope="row">
        {row.name.replace(/^\w+#\d+/, shownName)}
        {row.index.length > 0 && <span class="muted">[{row.index.join(", ")}]</span>}
        {row.isShared && <span class="muted"> of {shownName(row.of)}</span>}
      </th>
      <td class="numeric">
        {row.your_shape ? `shape ${formatShape(row.your_shape)}` : formatNumber(row.yours)}
      </td>
      <td class="numeric gradient">
        {row.your_shape ? `shape ${formatShape(row.shape)}` : formatNumber(row.true)}
      </td>
    </tr>
  );
}
