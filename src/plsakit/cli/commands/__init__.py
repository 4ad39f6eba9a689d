"""One command a file, named as the file is."""
