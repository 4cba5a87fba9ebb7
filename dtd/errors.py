"""What can go wrong with a document or a saved tree."""

_LONGEST_CAUSE = 400


class DocumentError(Exception):
    """A document was refused. The message gives the place and the cause in one line."""

    def __init__(self, source: str, cause: str, line: int | None = None) -> None:
        if len(cause) > _LONGEST_CAUSE:  # It may quote the document.
            cause = f"{cause[: _LONGEST_CAUSE // 2]}…{cause[-_LONGEST_CAUSE // 2 :]}"
        super().__init__(source, cause, line)
        self.source = source
        self.cause = cause
        self.line = line

    def __str__(self) -> str:
        place = f"{self.source}:{self.line}" if self.line else self.source
        return f"{place}: {self.cause}"


class HtmlPageError(DocumentError):
    """The document is a web page, most often an error page served in place of a feed."""

    @classmethod
    def titled(cls, source: str, title: str | None) -> "HtmlPageError":
        """Quote the page's title, which usually says what went wrong on the server."""
        named = f' titled "{title}"' if title else ""
        return cls(source, f"this is an HTML page{named}, not an XML feed.")
