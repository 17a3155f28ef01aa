"""What comes along when code is copied from a shell or from Markdown."""

import re

_FENCE = re.compile(r"[ \t\ufeff]*(?:`{3,}+|~{3,}+)[ \t]*+[\w+-]*+[ \t]*+(?=[\r\n]|\Z)")
_PROMPT = re.compile(r"[ \t\ufeff]*(?:>>>|In \[[0-9 ]*\]:) ?")
_CONTINUATION = re.compile(r"[ \t]*(?:\.\.\.:?|…)(?: |(?=[\t\r\n]|\Z))")
_REST_OF_LINE = re.compile(r"[^\r\n]*")
_SILENT_STATEMENT = re.compile(r"\s*+(?:(?:import|from|def)\b|\w[\w.,\[\] ]*+[-+*/]?=(?!=)(?!.*;))")


class Margin:
    """Finds where the code starts on each line, past a fence, a prompt or a shell's answer."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._in_session = False
        self._answers = False  # whether the shell may have answered the last command
        self._prints = False  # whether that answer may be any text at all
        self.remarks: dict[str, tuple[int, int]] = {}

    def skip(self, start: int, *, in_brackets: bool) -> int:
        if fence := _FENCE.match(self._text, start):
            self._in_session = False
            return self._leave_out("the Markdown fence", start, fence.end())
        if prompt := _PROMPT.match(self._text, start):
            command = self._rest_of_line(prompt.end())
            self._in_session = True
            self._prints = "print" in command
            self._answers = not _SILENT_STATEMENT.match(command)
            return self._leave_out("the shell's prompts", start, prompt.end())
        if not self._in_session:
            return start
        if prompt := _CONTINUATION.match(self._text, start):
            self._prints |= "print" in self._rest_of_line(prompt.end())
            return prompt.end()
        line = self._rest_of_line(start)
        if line.strip() and not in_brackets and self._is_answer(line):
            return self._leave_out("what the shell printed", start, start + len(line))
        return start

    def _is_answer(self, line: str) -> bool:
        if self._answers and (self._prints or not _SILENT_STATEMENT.match(line)):
            return True
        # Someone typed on below the session that they pasted.
        self._answers = False
        return False

    def _rest_of_line(self, start: int) -> str:
        match = _REST_OF_LINE.match(self._text, start)
        assert match
        return match.group()

    def _leave_out(self, what: str, start: int, end: int) -> int:
        self.remarks.setdefault(f"Read without {what}.", (start, end))
        return end
