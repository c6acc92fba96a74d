"""A course folder: its files, its secret, and the files that students start from."""
