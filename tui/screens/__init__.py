"""One module for each screen. All but the overview are imported when they are first opened."""
