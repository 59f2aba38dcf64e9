"""One file for each runtime. They import their runtime only inside methods."""
