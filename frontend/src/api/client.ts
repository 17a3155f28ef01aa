import { readOnly } from "../state/home";
import { retrySoon } from "./retries";
import type { Span, Trace } from "./types";

interface ErrorBody {
  code: string;
  message: string;
  hint?: string | null;
  span?: Span | null;
  names?: string[];
  mend?: string;
}

/** The API's one error shape. The code `offline` is the page's own: no reply came. */
export class ApiError extends Error {
  readonly code: string;
  readonly hint: string | null;
  readonly span: Span | null;
  readonly names: string[];
  /** The text that was probably meant, to write over the span. */
  readonly mend: string | null;

  constructor(
    body: ErrorBody,
    /** What a `trace` had done before it failed. */
    readonly partial: Trace | null = null,
  ) {
    super(body.message);
    this.code = body.code;
    this.hint = body.hint ?? null;
    this.span = body.span ?? null;
    this.mend = body.mend ?? null;
    this.names = body.names ?? [];
  }

  /** Whether the same request may well succeed later. */
  get transient(): boolean {
    return this.code === "offline" || this.code === "busy";
  }
}

const BUSY_RETRIES = 8;

const offline = () =>
  new ApiError({
    code: "offline",
    message: "The server cannot be reached.",
    hint: readOnly ? null : "Your program is still here.",
  });

let ask = (route: string, init: RequestInit): Promise<Response> =>
  // A relative URL, so that the page works under any path prefix.
  fetch(`api/v1/${route}`, init);

/** Where there is no server: `reply` gives the body of the answer to each request's body. */
export function answerWith<Request>(reply: (request: Request) => object): void {
  ask = async (_, { body }) => {
    const answer = reply(JSON.parse(body as string));
    return new Response(JSON.stringify(answer), { status: "error" in answer ? 422 : 200 });
  };
}

async function call<Reply>(route: string, init: RequestInit): Promise<Reply> {
  for (let attempt = 0; ; attempt++) {
    const response = await ask(route, init).catch(() => null);
    const body = await response?.json().catch(() => null);
    init.signal?.throwIfAborted();
    if (response?.ok && body) return body;
    const partial = body?.nodes?.length && body.svg ? body : null;
    const error = body?.error ? new ApiError(body.error, partial) : offline();
    if (error.code !== "busy" || attempt === BUSY_RETRIES) {
      if (error.transient) retrySoon();
      throw error;
    }
    // The random part keeps a whole class from coming back at the same moment.
    const seconds = (Number(response?.headers.get("Retry-After")) || 1) * (1 + Math.random() / 2);
    await new Promise((resolve) => setTimeout(resolve, seconds * 1000));
  }
}

/** Rejects with an ApiError, or with the signal's reason once aborted. Retries while `busy`. */
export function post<Reply>(route: string, body: object, signal?: AbortSignal): Promise<Reply> {
  const headers = { "Content-Type": "application/json" };
  return call(route, { method: "POST", headers, body: JSON.stringify(body), signal });
}

export function get<Reply>(route: string): Promise<Reply> {
  return call(route, {});
}
