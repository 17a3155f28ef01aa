"""The reply of `export`."""

from typing_extensions import TypedDict


class ExportReply(TypedDict):
    text: str
