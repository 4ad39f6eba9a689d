"""Compiled loops over arrays. They check nothing: whoever calls them has checked the input at the edge."""
