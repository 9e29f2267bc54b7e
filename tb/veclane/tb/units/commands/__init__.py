"""Random commands for one unit, and what the front end makes of a command."""
