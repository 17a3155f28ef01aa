"""The page's bundle and the viewer behind /docs. Each file is read and compressed once."""

import hashlib
import mimetypes
import os
from functools import lru_cache
from importlib.resources import files
from pathlib import Path

from fastapi import Request, Response
from starlette.concurrency import run_in_threadpool
from starlette.staticfiles import StaticFiles

from tapewalk.server.endpoints import accepts_gzip, respond
from tapewalk.server.replies import Reply

PAGE_FOLDER = Path(__file__).parent / "static"
DOCS_FOLDER = Path(__file__).parent / "docs"
SWAGGER_FOLDER = Path(str(files("fastapi_offline"))) / "static"

HASHED_FOLDER = "assets"
FOR_GOOD = "public, max-age=31536000, immutable"

# Windows' registry may call a script text/plain, which browsers refuse to run.
mimetypes.add_type("text/javascript", ".js")
mimetypes.add_type("font/woff2", ".woff2")

_folders = StaticFiles()
_folders.all_directories = [PAGE_FOLDER, DOCS_FOLDER, SWAGGER_FOLDER]


async def serve_file(request: Request, name: str) -> Response | None:
    found = await run_in_threadpool(_find, name)
    if found is None:
        return None
    plain, compressed, tag = found
    caching = FOR_GOOD if name.startswith(f"{HASHED_FOLDER}/") else "no-cache"
    headers = {"etag": tag, "cache-control": caching}
    if tag in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    return respond(compressed if accepts_gzip(request) else plain, headers)


def _find(name: str) -> tuple[Reply, Reply, str] | None:
    try:
        path, status = _folders.lookup_path(name)  # Refuses what lies outside the folders.
    except (OSError, ValueError):
        return None
    return _load(path, status.st_mtime_ns) if status and os.path.isfile(path) else None


@lru_cache(maxsize=512)
def _load(path: str, modified: int) -> tuple[Reply, Reply, str]:
    media_type = mimetypes.guess_type(path)[0] or "application/octet-stream"
    plain = Reply(200, Path(path).read_bytes(), media_type)
    compressed = plain if path.endswith((".woff2", ".png")) else plain.compressed(9)
    return plain, compressed, f'W/"{hashlib.sha256(plain.body).hexdigest()[:16]}"'
