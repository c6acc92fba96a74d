"""The marking pages. Each module has the routes of one screen."""
