"""The regression's random commands, fitted to one unit, and the jobs that they become."""
