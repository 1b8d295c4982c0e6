"""Why a module was not compiled, or why a kernel stopped."""


class Error(Exception):
    """A fault in the input, in the options or in a simulated run. Lines and columns count from 1."""

    __module__ = "tercet"

    def __init__(self, message: str, line: int | None = None, column: int | None = None) -> None:
        super().__init__(message, line, column)
        self.message, self.line, self.column = message, line, column

    def __str__(self) -> str:
        place = ":".join(str(number) for number in (self.line, self.column) if number is not None)
        return f"{place}: {self.message}" if place else self.message
