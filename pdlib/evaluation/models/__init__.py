"""`make_model` and its parts."""
