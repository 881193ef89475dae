"""The fast linear algebra behind the methods."""
