"""The report, for a notebook to show."""

from dataclasses import dataclass, field
from html import escape


@dataclass(frozen=True)
class Page:
    """A page of HTML, which a notebook shows when it is a cell's last value."""

    html: str = field(repr=False)

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and the notebook's apart.
        style = "width: 100%; height: 720px; border: 0; resize: vertical"
        return f'<iframe title="Report" sandbox style="{style}" srcdoc="{escape(self.html)}"></iframe>'
