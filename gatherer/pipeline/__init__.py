"""One run of one site. `runner.py` starts, fetches and ends it; `flow.py` has the other steps."""
