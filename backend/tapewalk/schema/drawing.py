from typing_extensions import TypedDict


class DrawingReply(TypedDict):
    svg: str
