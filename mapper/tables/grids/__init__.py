"""From the cells of a page's table to its header, its rows of data and its columns."""
