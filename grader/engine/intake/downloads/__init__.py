"""From a folder of downloads to submissions, each with its student and its files."""
