"""Maps as SVG, drawn from outlines that come with the package."""
