/** A share link's fragment is `#v1=` and then the session as JSON, in zlib, in base64url. */
import { gallery } from "../state/catalogue";
import { notice } from "../state/notice";
import { sessionOf } from "./lessons";
import { isSession, type Session } from "./session";

const FORMAT = 1;
const MAX_JSON_BYTES = 2_000_000;

/** What the fragment asks for, if anything. A bad link gets a message. */
export async function readLink(fragment: string): Promise<Session | null> {
  const id = new URLSearchParams(fragment.slice(1)).get("example");
  let problem: string;
  if (id !== null) {
    await gallery.load();
    const example = gallery.items.value.find((one) => one.id === id);
    if (example) return sessionOf(example);
    problem = gallery.failed.value
      ? "The lesson cannot be opened, because the server cannot be reached."
      : `This server has no lesson called “${id}”.`;
  } else if (/^#v(\d|$)/.test(fragment)) {
    const read = await fromFragment(fragment);
    if (typeof read === "object") return read;
    problem =
      read === "newer"
        ? "This link was made by a newer version of Tapewalk, and cannot be opened here."
        : "This link is damaged or cut off. Ask for it again, and copy all of it.";
  } else {
    return null;
  }
  notice.value = { text: `${problem} Your own program is unchanged.` };
  return null;
}

export async function toFragment(session: Session): Promise<string> {
  const json = new Blob([JSON.stringify(session)]).stream();
  const packed = await new Response(json.pipeThrough(new CompressionStream("deflate"))).blob();
  const bytes = new Uint8Array(await packed.arrayBuffer());
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  return `#v${FORMAT}=${base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "")}`;
}

/** zlib's checksum is what tells a cut or altered link from a whole one. */
async function fromFragment(fragment: string): Promise<Session | "newer" | "damaged"> {
  try {
    const [, format, data = ""] = /^#v(\d+)(?:=([\w-]*))?/.exec(decodeURIComponent(fragment)) ?? [];
    if (Number(format) > FORMAT) return "newer";
    const binary = atob(data.replaceAll("-", "+").replaceAll("_", "/"));
    const json = new Blob([Uint8Array.from(binary, (character) => character.charCodeAt(0))])
      .stream()
      .pipeThrough(new DecompressionStream("deflate"))
      .pipeThrough(refuseMoreThan(MAX_JSON_BYTES));
    const session: unknown = await new Response(json).json();
    return isSession(session) ? session : "damaged";
  } catch {
    return "damaged";
  }
}

function refuseMoreThan(limit: number): TransformStream<Uint8Array, Uint8Array> {
  let seen = 0;
  return new TransformStream({
    transform(chunk, controller) {
      seen += chunk.length;
      if (seen > limit) throw new RangeError("The link unpacks to too much.");
      controller.enqueue(chunk);
    },
  });
}
