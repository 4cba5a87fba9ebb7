"""How new documents depart from those that a saved tree was learned from."""
