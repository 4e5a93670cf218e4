"""How the configurations of least energy are found, for one moment and for a whole recording."""
