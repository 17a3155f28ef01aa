import { useEffect, useRef, useState } from "preact/hooks";
import { type ApiError, post } from "./client";
import { retries } from "./retries";

export interface Answer<Reply> {
  /** The newest reply. It stays while the next one loads, and is null after an error. */
  reply: Reply | null;
  error: ApiError | null;
  loading: boolean;
}

/**
 * POSTs `body` whenever its content changes (never, while null), and again if the server could
 * not answer. An older reply is dropped.
 */
export function useReply<Reply>(route: string, body: object | null): Answer<Reply> {
  const key = body && route + JSON.stringify(body);
  const [last, setLast] = useState<Omit<Answer<Reply>, "loading"> & { key: string | null }>({
    key: null,
    reply: null,
    error: null,
  });
  const attempt = useRef(retries.peek());
  if (last.key === key && last.error?.transient) attempt.current = retries.value;
  useEffect(() => {
    if (!body) return;
    const request = new AbortController();
    post<Reply>(route, body, request.signal).then(
      (reply) => setLast({ key, reply, error: null }),
      (error) => request.signal.aborted || setLast({ key, reply: null, error }),
    );
    return () => request.abort();
  }, [key, attempt.current]);
  return { reply: last.reply, error: last.error, loading: key !== null && key !== last.key };
}
