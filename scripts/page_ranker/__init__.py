"""The parts of `scripts/train_page_ranker.py`."""
