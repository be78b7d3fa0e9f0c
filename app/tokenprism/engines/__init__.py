"""One engine for each file format, each around the maker's own library."""
