import { useEffect, useState } from "preact/hooks";
import { lesson } from "../session/lessons";
import { updateAddress } from "../session/work";
import { view } from "../state/view";
import { CopyButton, copy } from "../ui/CopyButton";
import { Menu } from "../ui/Menu";

const address = (fragment: string, query = "") =>
  location.origin + location.pathname + query + fragment;

export async function openFullPage(): Promise<void> {
  window.open(address(await updateAddress()), "_blank", "noopener");
}

export function ShareMenu() {
  return (
    <Menu label="Share" arrow={false}>
      <Links />
    </Menu>
  );
}

function Links() {
  const [fragment, setFragment] = useState<string | null>(null);
  const [copied, setCopied] = useState(false);
  useEffect(() => {
    updateAddress().then(async (made) => {
      setFragment(made);
      setCopied(await copy(address(made)));
    });
  }, []);
  if (fragment === null) return null;

  const embed = address(fragment, "?view=embed");
  const id = lesson.value?.id;
  return (
    <div class="menu-text stack">
      <p role="status">
        {copied && <strong>Link copied. </strong>}It holds the program, the options and this step.
      </p>
      <Field label="Link" text={address(fragment)} />
      {id && (
        <Field label="Link to the lesson" text={address(`#example=${encodeURIComponent(id)}`)} />
      )}
      <Field
        label="Embed in course notes"
        text={`<iframe src="${embed}" title="Tapewalk" width="100%" height="640"></iframe>`}
      />
      {view === "present" ? (
        <a href={address(fragment)}>Leave the presentation view</a>
      ) : (
        <a href={address(fragment, "?view=present")}>Present, in large type</a>
      )}
    </div>
  );
}

function Field({ label, text }: { label: string; text: string }) {
  return (
    <div class="share-field">
      <label>
        <span class="muted">{label}</span>
        <input readOnly value={text} onFocus={({ currentTarget }) => currentTarget.select()} />
      </label>
      <CopyButton text={text} />
    </div>
  );
}
