/** A share link's fragment is `#v1=` and then the session as JSON, in zlib, in base64url. */
import { FORMAT, isSession, type Session } from "./session";

const MAX_JSON_BYTES = 2_000_000;

export const isShareFragment = (fragment: string) => /^#v(\d|$)/.test(fragment);

export async function toFragment(session: Session): Promise<string> {
  const json = new Blob([JSON.stringify(session)]).stream();
  const packed = await new Response(json.pipeThrough(new CompressionStream("deflate"))).blob();
  const bytes = new Uint8Array(await packed.arrayBuffer());
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  return `#v${FORMAT}=${base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "")}`;
}

/** zlib's checksum is what tells a cut or altered link from a whole one. */
export async function fromFragment(fragment: string): Promise<Session | "newer" | "damaged"> {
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
