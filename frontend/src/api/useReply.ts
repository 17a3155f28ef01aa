import { useEffect, useState } from "preact/hooks";
import { type ApiError, post } from "./client";

export interface Answer<Reply> {
  /** The newest reply. It stays while the next one loads, and is null after an error. */
  reply: Reply | null;
  error: ApiError | null;
  loading: boolean;
}

/** POSTs `body` whenever its content changes (never, while null). An older reply is dropped. */
export function useReply<Reply>(route: string, body: object | null): Answer<Reply> {
  const key = body && route + JSON.stringify(body);
  const [last, setLast] = useState<Omit<Answer<Reply>, "loading"> & { key: string | null }>({
    key: null,
    reply: null,
    error: null,
  });
  useEffect(() => {
    if (!body) return;
    const request = new AbortController();
    post<Reply>(route, body, request.signal).then(
      (reply) => setLast({ key, reply, error: null }),
      (error) => request.signal.aborted || setLast({ key, reply: null, error }),
    );
    return () => request.abort();
  }, [key]);
  return { reply: last.reply, error: last.error, loading: key !== null && key !== last.key };
}
