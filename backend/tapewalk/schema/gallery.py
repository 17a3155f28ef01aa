"""The reply of `examples`."""

from typing import Any, NotRequired

from typing_extensions import TypedDict


class Example(TypedDict):
    id: str
    title: str
    chapter: str
    program: str
    watch: str
    """A few sentences on what to watch for."""
    question: NotRequired[str]
    answer: NotRequired[str]
    request: dict[str, Any]
    """Further request fields to open it with, such as `mode`, `fault` or `rules`."""
    view: NotRequired[str]
    """The tab to open: tape, paths, check, jacobian, train or sizes."""
    step: NotRequired[int]
